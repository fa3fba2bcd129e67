sfumato_test_program(test_gpu_kernels test_kernels.c)

get_target_property(has_cuda sfumato_gpu HAS_CUDA)
get_target_property(programs sfumato_gpu PROGRAMS)
add_library(standin SHARED EXCLUDE_FROM_ALL standin/driver.c standin/blocks.c)
target_link_libraries(standin PRIVATE sfumato_internal Threads::Threads m ${CMAKE_DL_LIBS})
set_target_properties(standin PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                                         LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/standin)
foreach(program IN LISTS programs)
  string(REGEX MATCH "(.*)_(.*)" program ${program})
  add_library(standin_${program} OBJECT EXCLUDE_FROM_ALL standin/program.c)
  target_link_libraries(standin_${program} PRIVATE sfumato_internal)
  target_compile_definitions(standin_${program} PRIVATE PRECISION=${CMAKE_MATCH_2}
                             REAL_IS_${CMAKE_MATCH_2} FAMILY_FILE="gpu/kernels/${CMAKE_MATCH_1}.cl")
  target_compile_options(standin_${program} PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas
                                                    -Wno-unused-parameter)
  target_sources(standin PRIVATE $<TARGET_OBJECTS:standin_${program}>)
endforeach()
