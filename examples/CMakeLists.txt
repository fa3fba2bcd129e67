# Builds against an installed sfumato (cmake -S examples -B DIR), or inside a project that has one.
cmake_minimum_required(VERSION 3.18)
project(sfumato_examples LANGUAGES C)

if(NOT TARGET sfumato::sfumato)
  find_package(sfumato 1 REQUIRED)
endif()

enable_testing()
foreach(name blur layouts frames strips parameters)
  add_executable(example_${name} ${name}.c)
  target_compile_features(example_${name} PRIVATE c_std_11)
  target_link_libraries(example_${name} PRIVATE sfumato::sfumato)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()

set_tests_properties(example_blur PROPERTIES PASS_REGULAR_EXPRESSION "^0 30 30 30 0\n$")
set_tests_properties(example_layouts PROPERTIES
                     PASS_REGULAR_EXPRESSION "^red 170.0, blue 0.0, alpha 170.0\n$")
set_tests_properties(example_frames PROPERTIES PASS_REGULAR_EXPRESSION "frame 2 starts with 120\n$")
set_tests_properties(example_strips PROPERTIES
                     PASS_REGULAR_EXPRESSION "^3000 rows, of which 0 are wrong\n$")
set_tests_properties(example_parameters PROPERTIES
                     PASS_REGULAR_EXPRESSION "--radius.*radius 300 is out of range")
