# Each test_NAME.c here or in a folder below becomes the program test_NAME, and is run in one of
# four ways:
#   NAME_simd                   compares inner loops with plain code, on every instruction set
#   methods_ISA                 test_methods, once for each instruction set
#   NAME_cpu and NAME_generic   if it calls options_select, and so takes --device and --filter
#   NAME                        otherwise
file(GLOB_RECURSE programs CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS programs)
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "^test_" "" name ${program})
  sfumato_test_program(${program} ${source})
  file(STRINGS ${source} runs_on_any_device REGEX "options_select")
  if(name MATCHES "_simd$")
    sfumato_test(${name} COMMAND ${program} LABELS emulated)
  elseif(name STREQUAL "methods")
    foreach(isa IN LISTS SFUMATO_INSTRUCTION_SETS)
      sfumato_test(methods_${isa} COMMAND ${program} --device cpu:${isa} --scale ${test_scale}
                   LABELS emulated)
    endforeach()
  elseif(runs_on_any_device)
    sfumato_test(${name}_cpu COMMAND ${program} --device cpu --scale ${test_scale} LABELS emulated)
    sfumato_test(${name}_generic
                 COMMAND ${program} --device cpu:generic --scale ${test_scale} --seed 1)
  else()
    sfumato_test(${name} COMMAND ${program})
  endif()
endforeach()
sfumato_test(sharing_threads COMMAND test_sharing --scale small --seed 2 LABELS threads)
sfumato_test(random_threads COMMAND test_random --scale small --cases 20 --seed 2 LABELS threads)

# The small scale alone would show a sanitizer too few images of several tiles.
if(SFUMATO_SANITIZE)
  sfumato_test(random_large COMMAND test_random --cases 150 --seed 3)
endif()
