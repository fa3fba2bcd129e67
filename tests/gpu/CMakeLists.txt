# The GPU back ends without a GPU. Every test has the label `gpu`, and one of these:
#   opencl      on the first OpenCL device, which is PoCL where there is no other
#   32_threads  the same, with PoCL's blocks limited to that size
#   oclgrind    on that simulator, with its race and bounds checks
#   mock        on a mock CUDA driver, which runs the kernels as host code
# With sanitizers, only the last is of use. scripts/gpu-check runs the programs on real GPUs.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

include_directories(${PROJECT_BINARY_DIR}/src/gpu) # for the list of programs
sfumato_test_program(test_gpu_methods test_methods.c)
sfumato_test_program(test_gpu_kernels test_kernels.c)
sfumato_test_program(test_gpu_devices test_devices.c)
sfumato_test_program(test_gpu_volumes test_volumes.c)
sfumato_test_program(probe_gpu probe.c)

set(page ${PROJECT_SOURCE_DIR}/docs/gpus.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```c\n([^`]*)```" text "${text}")
file(GENERATE OUTPUT example.inc CONTENT "${CMAKE_MATCH_1}")
target_include_directories(test_gpu_devices PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

function(skipped_test name reason)
  sfumato_test(${name} COMMAND sh -c "echo skipped: ${reason}; exit 77" LABELS gpu)
endfunction()

# The suites that take --device, each as NAME:SCALE, and perhaps :OPTION.
set(suites morphology:small gpu_methods:small gpu_kernels:full gpu_devices:small random:small pitfalls:small
           switches:small sharing:small convert:small defocus:small defocus_layers:small
           kuwahara_squares:small kuwahara_sectors:small missing:small rounding:small stages:small
           masks:small gpu_volumes:small)

# on_device(KIND DEVICE LAUNCHER ENVIRONMENT SUITE...)
function(on_device kind device launcher environment)
  foreach(suite IN LISTS ARGN)
    string(REPLACE ":" ";" words ${suite})
    list(POP_FRONT words name scale)
    list(JOIN words "" suffix)
    string(REGEX REPLACE "--filter=.*" "" suffix "${suffix}")
    string(REGEX REPLACE "[-=]+" "_" suffix "${suffix}")
    sfumato_test(${name}${suffix}_${kind}
                 COMMAND ${launcher} $<TARGET_FILE:test_${name}> --device ${device} --scale ${scale}
                         ${words}
                 LABELS gpu ${kind} ENVIRONMENT ${environment})
  endforeach()
endfunction()

# ---- OpenCL ----

if(NOT SFUMATO_SANITIZE)
  set(with ${CMAKE_CURRENT_SOURCE_DIR}/with-device $<TARGET_FILE:probe_gpu>)
  # PoCL would otherwise compile each kernel again for each block size.
  on_device(opencl opencl "${with};opencl" POCL_WORK_GROUP_SPECIALIZATION=0 ${suites}
            random:small:--memory-budget=400000 faults:small:--filter=sharpen)
  on_device(32_threads opencl "${with};opencl"
            "POCL_WORK_GROUP_SPECIALIZATION=0;POCL_MAX_WORK_GROUP_SIZE=32" gpu_kernels:small
            defocus_layers:tiny)
  on_device(oclgrind opencl "${with};oclgrind" "" gpu_kernels:tiny:--block-size=64
            defocus_layers:tiny:--block-size=64)
  sfumato_test(oclgrind_notices_faults COMMAND ${with} oclgrind LABELS gpu oclgrind)
  sfumato_test_program(test_gpu_opencl test_opencl.c)
  target_link_options(test_gpu_opencl PRIVATE LINKER:--wrap=sfu_load_functions)
  sfumato_test(gpu_opencl COMMAND ${with} opencl $<TARGET_FILE:test_gpu_opencl> LABELS gpu opencl
               ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
  sfumato_test(opencl_missing COMMAND ${with} none LABELS gpu opencl)
endif()

find_path(SFUMATO_OPENCL_HEADERS CL/cl.h)
if(SFUMATO_OPENCL_HEADERS)
  add_library(declarations_opencl OBJECT declarations_opencl.c)
  target_link_libraries(declarations_opencl PRIVATE sfumato_internal)
  target_include_directories(declarations_opencl SYSTEM PRIVATE ${SFUMATO_OPENCL_HEADERS})
endif()

# No device here compiles the kernels as a GPU without double precision would.
get_target_property(programs sfumato_gpu PROGRAMS)
find_program(SFUMATO_CLANG clang)
if(SFUMATO_CLANG AND NOT SFUMATO_SANITIZE)
  sfumato_test(opencl_without_double LABELS gpu opencl
               COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile-for-gpu ${SFUMATO_CLANG} ${programs})
elseif(NOT SFUMATO_SANITIZE)
  skipped_test(opencl_without_double "clang is not installed")
endif()

# ---- CUDA ----

get_target_property(has_cuda sfumato_gpu HAS_CUDA)
if(NOT has_cuda)
  skipped_test(mock "this build has no CUDA kernels")
  return()
endif()

get_filename_component(nvcc_folder ${SFUMATO_NVCC} DIRECTORY)
find_path(SFUMATO_CUDA_HEADERS cuda.h HINTS ${nvcc_folder}/../include)
if(SFUMATO_CUDA_HEADERS)
  add_library(declarations_cuda OBJECT declarations_cuda.c)
  target_link_libraries(declarations_cuda PRIVATE sfumato_internal)
  target_include_directories(declarations_cuda SYSTEM PRIVATE ${SFUMATO_CUDA_HEADERS})
endif()

set(mock_folder ${CMAKE_CURRENT_BINARY_DIR}/mock_driver)
add_library(mock SHARED mock_driver/driver.c mock_driver/blocks.c mock_driver/work.c)
target_link_libraries(mock PRIVATE sfumato_internal Threads::Threads m ${CMAKE_DL_LIBS})
set_target_properties(mock PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                         LIBRARY_OUTPUT_DIRECTORY ${mock_folder})
foreach(program IN LISTS programs)
  string(REGEX MATCH "(.*)_(.*)" program ${program})
  file(GLOB source ${PROJECT_SOURCE_DIR}/src/gpu/*/${CMAKE_MATCH_1}.cl)
  add_library(mock_${program} OBJECT mock_driver/program.c)
  target_link_libraries(mock_${program} PRIVATE sfumato_internal)
  target_compile_definitions(mock_${program} PRIVATE PRECISION=${CMAKE_MATCH_2}
                             REAL_IS_${CMAKE_MATCH_2} PROGRAM_FILE="${source}")
  target_compile_options(mock_${program} PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas
                                                    -Wno-unused-parameter)
  target_sources(mock PRIVATE $<TARGET_OBJECTS:mock_${program}>)
endforeach()

set(environment LD_LIBRARY_PATH=${mock_folder} OCL_ICD_VENDORS=${mock_folder})
if(SFUMATO_SANITIZE)
  # These take too long there.
  list(REMOVE_ITEM suites kuwahara_squares:small kuwahara_sectors:small defocus:small)
  list(APPEND suites faults:small:--filter=box)
else()
  list(APPEND suites faults:small huge:small
                     limits:tiny:--filter=box,gaussian,sharpen,convolve,bokeh,kuwahara)
endif()
on_device(mock cuda "" "${environment}" ${suites})
foreach(name mock_driver streams)
  sfumato_test_program(test_gpu_${name} test_${name}.c)
  target_link_libraries(test_gpu_${name} PRIVATE mock)
  sfumato_test(gpu_${name} COMMAND test_gpu_${name} LABELS gpu mock ENVIRONMENT ${environment})
endforeach()
