# Checks of the source and the binaries, which need to run in one plain build only.
if(SFUMATO_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

function(sfumato_skip name reason)
  sfumato_test(${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
endfunction()

find_program(SFUMATO_PYTHON3 python3)
function(sfumato_python_test name)
  if(SFUMATO_PYTHON3)
    sfumato_test(${name} COMMAND ${SFUMATO_PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/check_${name}.py
                 ${ARGN})
  else()
    sfumato_skip(${name} "no python3")
  endif()
endfunction()

sfumato_python_test(includes)
sfumato_python_test(doc_examples)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  sfumato_python_test(abi $<TARGET_FILE:sfumato_shared> $<TARGET_FILE:sfumato_static>
                      --cc ${CMAKE_C_COMPILER} --nm ${CMAKE_NM})
else()
  sfumato_skip(abi "the record is of 64-bit Linux")
endif()

# Compiled by the test, so that the project itself needs no C++ compiler.
find_program(SFUMATO_CXX NAMES c++ g++ clang++)
if(SFUMATO_CXX)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/test_cplusplus)
  sfumato_test(cplusplus_build COMMAND ${SFUMATO_CXX} -std=c++11 -Wall -Wextra -Wpedantic -Werror
               -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/test_cplusplus.cpp
               $<TARGET_FILE:sfumato_shared> -Wl,-rpath,$<TARGET_FILE_DIR:sfumato_shared>
               -o ${program})
  sfumato_test(cplusplus COMMAND ${program})
  set_tests_properties(cplusplus_build PROPERTIES FIXTURES_SETUP cplusplus)
  set_tests_properties(cplusplus PROPERTIES FIXTURES_REQUIRED cplusplus)
else()
  sfumato_skip(cplusplus "no C++ compiler")
endif()
