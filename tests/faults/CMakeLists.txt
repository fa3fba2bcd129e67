# These tests stand between the library and the allocator, which needs a linker with --wrap.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

foreach(name faults limits huge)
  sfumato_test_program(test_${name} test_${name}.c allocator.c)
  foreach(symbol malloc calloc realloc aligned_alloc posix_memalign free pthread_create)
    target_link_options(test_${name} PRIVATE LINKER:--wrap=${symbol})
  endforeach()
  sfumato_test(${name} COMMAND test_${name} --scale ${test_scale})
endforeach()
