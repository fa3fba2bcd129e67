set(SFUMATO_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
    "GPUs to build machine code for, such as 90 or all. Others get PTX, which their driver compiles")

set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/common)
set(headers ${kernels}/arguments.h ${kernels}/arithmetic.h ${kernels}/pixels.h ${kernels}/pixel4.h)

# The listed programs, each as FAMILY_PRECISION.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS drivers/list.h)
file(READ drivers/list.h listed)
string(REGEX MATCHALL "PROGRAM\\([a-z_]+, [a-z]+\\)" programs "${listed}")
list(TRANSFORM programs REPLACE "PROGRAM\\(([a-z_]+), ([a-z]+)\\)" "\\1_\\2")
list(TRANSFORM programs REPLACE "_[a-z]+$" "" OUTPUT_VARIABLE families)
list(REMOVE_DUPLICATES families)

file(GLOB sources CONFIGURE_DEPENDS *.c */*.c)
add_library(sfumato_gpu OBJECT ${sources})
target_link_libraries(sfumato_gpu PRIVATE sfumato_internal)
set_target_properties(sfumato_gpu PROPERTIES KERNEL_HEADERS "${headers}" PROGRAMS "${programs}")

function(embed symbol)
  add_custom_command(
    OUTPUT ${symbol}.c
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${symbol}.c
            -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake ${ARGN}
    DEPENDS embed.cmake ${ARGN}
    VERBATIM)
  target_sources(sfumato_gpu PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
endfunction()

embed(sfu_opencl_headers ${kernels}/../drivers/opencl_prelude.h ${headers})
foreach(family IN LISTS families)
  file(GLOB source */${family}.cl)
  embed(sfu_text_${family} ${source})
endforeach()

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
list(PREPEND headers ${kernels}/../drivers/cuda_prelude.h)
list(TRANSFORM headers PREPEND "--pre-include=" OUTPUT_VARIABLE includes)
foreach(program IN LISTS programs)
  string(REGEX MATCH "(.*)_(.*)" program ${program})
  file(GLOB source */${CMAKE_MATCH_1}.cl)
  add_custom_command(
    OUTPUT ${program}.fatbin
    COMMAND ${SFUMATO_NVCC} ${flags} ${includes} -DPRECISION=${CMAKE_MATCH_2}
            -DREAL_IS_${CMAKE_MATCH_2} ${source} -o ${program}.fatbin
    DEPENDS ${source} ${headers}
    VERBATIM)
  embed(sfu_fatbin_${program} ${CMAKE_CURRENT_BINARY_DIR}/${program}.fatbin)
endforeach()
