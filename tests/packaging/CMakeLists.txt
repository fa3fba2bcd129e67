# A user's project, for scripts/check-packages. It fetches sfumato from REPOSITORY at REVISION, or
# else finds an installed one.
cmake_minimum_required(VERSION 3.18)
project(sfumato_user LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  # The last three lines are only there to let ccache recognise the objects.
  FetchContent_Declare(sfumato GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${REVISION}
                       SOURCE_DIR ${PROJECT_BINARY_DIR}/sfumato
                       BINARY_DIR ${PROJECT_BINARY_DIR}/sfumato/build
                       PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
  FetchContent_MakeAvailable(sfumato)
else()
  find_package(sfumato 1 REQUIRED)
endif()

enable_testing()
set(examples ${CMAKE_CURRENT_SOURCE_DIR}/../../examples)
add_subdirectory(${examples} examples)

add_executable(static_blur ${examples}/blur.c)
target_link_libraries(static_blur PRIVATE sfumato::static)
add_test(NAME static_blur COMMAND static_blur)
set_tests_properties(static_blur PROPERTIES PASS_REGULAR_EXPRESSION "^0 30 30 30 0\n$")
