foreach(name contexts errors tables growth volumes progress convert pool)
  sfumato_test_program(test_${name} test_${name}.c)
endforeach()
foreach(name contexts errors tables growth volumes)
  sfumato_test(${name} COMMAND test_${name})
endforeach()
sfumato_test(convert COMMAND test_convert LABELS emulated)
sfumato_test(convert_generic COMMAND test_convert --device cpu:generic)
sfumato_test(progress COMMAND test_progress LABELS threads)
sfumato_test(pool COMMAND test_pool LABELS threads)

# ThreadSanitizer ends a child that starts threads.
if(UNIX AND NOT SFUMATO_SANITIZE MATCHES thread)
  sfumato_test_program(test_fork test_fork.c)
  sfumato_test(fork COMMAND test_fork)
endif()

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
