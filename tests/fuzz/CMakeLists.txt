# fuzz_NAME is a libFuzzer program when the library is built for one (see scripts/fuzz). Otherwise
# it is a test that replays corpus/NAME.hex.
function(sfumato_fuzz_target name)
  sfumato_test_program(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  if(SFUMATO_SANITIZE MATCHES fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(fuzz_${name} PRIVATE replay.c)
    sfumato_test(fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name}.hex)
  endif()
endfunction()

# The reference's coverage is of no interest, and slow to trace.
if(SFUMATO_SANITIZE MATCHES fuzzer)
  target_compile_options(sfumato_testing PRIVATE -fno-sanitize=fuzzer-no-link,address,undefined -O2)
endif()

sfumato_fuzz_target(filters)
sfumato_fuzz_target(calls)
if(TARGET sfumato_command)
  sfumato_fuzz_target(options sfumato_command)
endif()

# These parsers are built apart from the rest of the file layer, which needs libvips.
set(io ${PROJECT_SOURCE_DIR}/imageio)
add_library(sfumato_parsers STATIC ${io}/bytes.c ${io}/matrix_text.c ${io}/npy_header.c
                                   ${io}/plain_text.c ${io}/samples.c ${io}/thousands.c)
target_include_directories(sfumato_parsers PUBLIC ${io}/..)
target_link_libraries(sfumato_parsers PUBLIC sfumato_static m)
sfumato_fuzz_target(npy sfumato_parsers)
sfumato_fuzz_target(kernel_text sfumato_parsers)
