# Cross-compiles with Zig's C compiler, from the PyPI package ziglang in .venv. It brings the
# headers of macOS and of musl.
#
#     cmake -B build-macos -DCMAKE_TOOLCHAIN_FILE=cmake/zig.cmake -DZIG_TARGET=aarch64-macos \
#           -DSFUMATO_CLI=OFF -DSFUMATO_CUDA=OFF
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG_TARGET)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR ${ZIG_TARGET})
if(ZIG_TARGET MATCHES macos)
  set(CMAKE_SYSTEM_NAME Darwin)
  set(CMAKE_INSTALL_NAME_TOOL true CACHE FILEPATH "CMake wants one, but only an install runs it")
else()
  set(CMAKE_SYSTEM_NAME Linux)
endif()

file(GLOB zig ${CMAKE_CURRENT_LIST_DIR}/../.venv/lib/python*/site-packages/ziglang/zig)
set(CMAKE_C_COMPILER ${zig} cc -target ${ZIG_TARGET})
set(CMAKE_C_ARCHIVE_CREATE "\"${zig}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_APPEND "\"${zig}\" ar qs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
