# Builds the C++ program of docs/mpi.md against the installation in `prefix`, with CMake and with the
# flags of pkg-config, and runs it.

include(${CMAKE_CURRENT_LIST_DIR}/../support/script.cmake)

read_code_blocks(${CMAKE_CURRENT_LIST_DIR}/../../docs/mpi.md cpp)
if(NOT blocks)
  message(FATAL_ERROR "No example was found in docs/mpi.md")
endif()
file(REMOVE_RECURSE installed)
file(WRITE installed/manual.cpp "${block_1}")
file(REAL_PATH installed/manual.cpp source)

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/installed -B installed -G ${generator}
  -DCMAKE_CXX_COMPILER=${compiler} -DMPI_CXX_COMPILER=${mpi_compiler} -DCMAKE_PREFIX_PATH=${prefix}
  -Dsource=${source})
run(${CMAKE_COMMAND} --build installed)
run(${launch} 2 installed/manual)

flags_of_package(flags ${prefix}/${libdir} ricci-mpi)
run(${compiler} -std=c++20 -Wall -Wextra -Werror ${source} ${flags} -Wl,-rpath,${prefix}/${libdir}
  -o installed/by_flags)
run(${launch} 3 installed/by_flags)
