# Builds for AArch64 with Debian's cross compiler, and runs the programs under qemu-user.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

# Armv8.0, as in a Raspberry Pi 4, on which an instruction of any later level traps.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu)

# Ricci uses only the headers of Highway, fmt and Eigen, so the host's packages serve. GoogleTest is
# built from the sources that come with the host's.
file(GLOB CMAKE_SYSTEM_PREFIX_PATH /usr/lib/*-linux-gnu/cmake)
set(CMAKE_DISABLE_FIND_PACKAGE_GTest ON)
if(EXISTS /usr/src/googletest)
  set(FETCHCONTENT_SOURCE_DIR_RICCI_GOOGLETEST /usr/src/googletest CACHE PATH "")
endif()
