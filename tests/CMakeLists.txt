# Each folder's CMakeLists.txt declares its tests with the functions below. A test can include
# support/, reference/ and the library's internal headers.
#
# Labels: `threads` is what ThreadSanitizer runs, and `emulated` what an emulator runs. The target
# tests_LABEL builds the programs of one label alone.

find_package(Threads REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS reference/*.c support/*.c)
add_library(sfumato_testing STATIC ${support_sources})
target_include_directories(sfumato_testing PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sfumato_testing PUBLIC sfumato_static sfumato_internal Threads::Threads m)

# For --scale: a sanitizer or an emulator gets less to do.
if(SFUMATO_SANITIZE OR CMAKE_CROSSCOMPILING)
  set(test_scale small)
else()
  set(test_scale full)
endif()

# sfumato_test_program(TARGET SOURCE...)
function(sfumato_test_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE sfumato_testing sfumato_internal)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

# sfumato_test(NAME COMMAND PROGRAM ARGUMENT... [LABELS LABEL...] [ENVIRONMENT NAME=VALUE...])
function(sfumato_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;LABELS;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 LABELS "${test_LABELS}"
                                          ENVIRONMENT "${test_ENVIRONMENT}")
  list(GET test_COMMAND 0 program)
  foreach(label IN LISTS test_LABELS)
    if(NOT TARGET tests_${label})
      add_custom_target(tests_${label})
    endif()
    if(TARGET ${program})
      add_dependencies(tests_${label} ${program})
    endif()
  endforeach()
endfunction()

foreach(folder api ops gpu structure)
  add_subdirectory(${folder})
endforeach()
if(UNIX) # as the file parsers and the command line are, which the fuzzers try too
  add_subdirectory(fuzz)
endif()
add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
