set(SFUMATO_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "GPUs to build machine code for, such as 90 or all. Others get PTX, which their driver compiles")

set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(sfumato_gpu OBJECT ${sources})
target_link_libraries(sfumato_gpu PRIVATE sfumato_internal)
target_include_directories(sfumato_gpu PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

function(embed symbol)
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${symbol}.c
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake ${ARGN}
    DEPENDS embed.cmake ${ARGN}
    VERBATIM)
  target_sources(sfumato_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endfunction()

# Every NAME.cl is compiled at each precision on its line "Precisions:", which gives the programs
# NAME_PRECISION. The common headers precede it. It may include others, which include no more.
set(common arguments.h arithmetic.h pixels.h pixel4.h)
list(TRANSFORM common PREPEND ${src}/gpu/common/)
embed(sfu_opencl_headers ${src}/gpu/drivers/opencl_prelude.h ${common})
file(GLOB kernel_files CONFIGURE_DEPENDS */*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
foreach(file IN LISTS kernel_files)
  get_filename_component(name ${file} NAME_WE)
  file(STRINGS ${file} includes REGEX "^#include")
  list(TRANSFORM includes REPLACE "#include \"(.*)\"" "${src}/\\1")
  set(${name}_files ${includes} ${file})
  embed(sfu_text_${name} ${${name}_files})

  file(STRINGS ${file} line REGEX "Precisions:")
  string(REGEX MATCHALL "single|double|integer" precisions "${line}")
  foreach(precision IN LISTS precisions)
    list(APPEND programs ${name}_${precision})
    string(APPEND program_list " X(${name}, ${precision})")
  endforeach()
  file(STRINGS ${file} kernels REGEX "^(BOUNDED_)?KERNEL")
  list(TRANSFORM kernels REPLACE "^[A-Z_]*KERNEL\\(([a-z0-9_]+).*" " X(${name}, \\1)")
  list(REMOVE_DUPLICATES kernels)
  string(APPEND kernel_list ${kernels})
endforeach()
set_target_properties(sfumato_gpu PROPERTIES PROGRAMS "${programs}")
file(GENERATE OUTPUT gpu_programs.h CONTENT
     "#define SFU_GPU_PROGRAMS(X)${program_list}\n#define SFU_GPU_KERNELS(X)${kernel_list}\n")

if(NOT SFUMATO_CUDA)
  return()
endif()
find_program(SFUMATO_NVCC nvcc PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
if(NOT SFUMATO_NVCC)
  message(STATUS "nvcc was not found, so CUDA is left out; OpenCL still works")
  return()
endif()
execute_process(COMMAND ${SFUMATO_NVCC} --version OUTPUT_VARIABLE text)
string(REGEX MATCH "release (([0-9]+)\\.[0-9]+)" text "${text}")
set(nvcc_major ${CMAKE_MATCH_2})
if(NOT CMAKE_MATCH_1 VERSION_GREATER_EQUAL 11.7)
  message(STATUS "nvcc is older than 11.7, so CUDA is left out; OpenCL still works")
  return()
endif()

# One PTX text serves every architecture, so the slow half of the compiler runs once.
set(oldest 75)
execute_process(COMMAND ${SFUMATO_NVCC} --list-gpu-code OUTPUT_VARIABLE text)
string(REGEX MATCHALL "[0-9]+" known "${text}")
set(targets compute_${oldest})
foreach(architecture IN LISTS known)
  if(architecture GREATER_EQUAL oldest AND (SFUMATO_CUDA_ARCHITECTURES STREQUAL "all" OR
                                            architecture IN_LIST SFUMATO_CUDA_ARCHITECTURES))
    list(APPEND targets sm_${architecture})
  endif()
endforeach()
list(JOIN targets "," targets)
message(STATUS "CUDA kernels are built for ${targets}")
target_compile_definitions(sfumato_gpu PRIVATE SFU_NVCC_MAJOR=${nvcc_major}
                                               SFU_OLDEST_ARCHITECTURE=${oldest})
set_target_properties(sfumato_gpu PROPERTIES HAS_CUDA ON)

set(flags -x cu --fatbin -arch compute_${oldest} -code ${targets} --fmad=false
          -Xfatbin -compress-all --Werror all-warnings --diag-suppress 177)
if(SFUMATO_WERROR)
  list(APPEND flags -Xptxas --warn-on-spills)
endif()
list(PREPEND common ${src}/gpu/drivers/cuda_prelude.h)
list(TRANSFORM common PREPEND "--pre-include=" OUTPUT_VARIABLE includes)
foreach(program IN LISTS programs)
  string(REGEX MATCH "(.*)_(.*)" program ${program})
  list(GET ${CMAKE_MATCH_1}_files -1 source)
  add_custom_command(
    OUTPUT ${program}.fatbin
    COMMAND ${SFUMATO_NVCC} ${flags} -I${src} ${includes} -DPRECISION=${CMAKE_MATCH_2}
            -DREAL_IS_${CMAKE_MATCH_2} ${source} -o ${program}.fatbin
    DEPENDS ${${CMAKE_MATCH_1}_files} ${common}
    VERBATIM)
  embed(sfu_fatbin_${program} ${CMAKE_CURRENT_BINARY_DIR}/${program}.fatbin)
endforeach()
