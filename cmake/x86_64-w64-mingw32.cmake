# Cross-compiles for 64-bit Windows, and runs the tests under Wine. Needs the Debian packages
# gcc-mingw-w64-x86-64-posix, wine and wine64.
#
#     cmake -B build-windows -DCMAKE_TOOLCHAIN_FILE=cmake/x86_64-w64-mingw32.cmake -DSFUMATO_CLI=OFF
#     cmake --build build-windows
#     cd build-windows && WINEPATH=$PWD ctest
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CROSSCOMPILING_EMULATOR wine)
