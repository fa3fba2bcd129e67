find_package(Threads REQUIRED)

# What every object of the library is compiled with. Tests of internals link it too.
add_library(sfumato_internal INTERFACE)
target_include_directories(sfumato_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
if(WIN32)
  target_compile_definitions(sfumato_internal INTERFACE "SFU_API=__declspec(dllexport)")
endif()

file(GLOB sources CONFIGURE_DEPENDS api/*.c base/*.c engine/*.c filters/*.c ops/*.c prepare/*.c
     cpu/*.c cpu/*/*.c)
list(FILTER sources EXCLUDE REGEX "_simd\\.c$")
add_library(sfumato_core OBJECT ${sources})
target_link_libraries(sfumato_core PRIVATE sfumato_internal)
add_subdirectory(gpu)
set(objects $<TARGET_OBJECTS:sfumato_core> $<TARGET_OBJECTS:sfumato_gpu>)

# Inner loops (NAME_simd.c) are compiled once per instruction set, and those that define a
# REAL_KERNEL_TABLE once per precision too.
set(instruction_sets generic)
if(SFUMATO_PORTABLE_ONLY)
  target_compile_definitions(sfumato_internal INTERFACE SFU_PORTABLE_ONLY)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mf16c)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(APPEND instruction_sets neon)
endif()
set(SFUMATO_INSTRUCTION_SETS ${instruction_sets} PARENT_SCOPE)
file(GLOB kernels CONFIGURE_DEPENDS cpu/*/*_simd.c)
foreach(source IN LISTS kernels)
  file(STRINGS ${source} real_table REGEX "REAL_KERNEL_TABLE")
  if(real_table)
    list(APPEND real_kernels ${source})
  endif()
endforeach()
foreach(isa IN LISTS instruction_sets)
  add_library(sfumato_${isa}_32 OBJECT ${kernels})
  add_library(sfumato_${isa}_64 OBJECT ${real_kernels})
  foreach(bits 32 64)
    set(target sfumato_${isa}_${bits})
    target_link_libraries(${target} PRIVATE sfumato_internal)
    target_compile_definitions(${target} PRIVATE SIMD_ISA=${isa} SIMD_HEADER="cpu/simd/${isa}.h"
                                                 REAL_BITS=${bits})
    target_compile_options(${target} PRIVATE ${${isa}_flags})
    list(APPEND objects $<TARGET_OBJECTS:${target}>)
  endforeach()
endforeach()

add_library(sfumato_static STATIC ${objects})
add_library(sfumato_shared SHARED ${objects})
add_library(sfumato::static ALIAS sfumato_static)
add_library(sfumato::sfumato ALIAS sfumato_shared)
foreach(target sfumato_static sfumato_shared)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME sfumato
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${target} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(sfumato_shared PROPERTIES VERSION ${PROJECT_VERSION}
                                                SOVERSION ${PROJECT_VERSION_MAJOR})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The shared context's threads outlive a dlclose.
  target_link_options(sfumato_shared PRIVATE LINKER:-z,nodelete)
endif()
