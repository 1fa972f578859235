add_executable(mpi_test blocks_test.cpp failure_test.cpp main.cpp sliced_test.cpp values.cpp)
target_include_directories(mpi_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(mpi_test PRIVATE -O0)
target_compile_definitions(mpi_test PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(mpi_test PRIVATE ricci::mpi GTest::gmock)

# The settings keep Open MPI on this machine, and let it run as root and on few cores.
file(STRINGS environment.txt environment)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS environment.txt)
set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
if(RICCI_SANITIZE)
  # MPI keeps memory to the end, in plug-ins that it has unloaded by then.
  list(APPEND environment LSAN_OPTIONS=detect_leaks=0)
endif()

foreach(ranks 1 2 3 4)
  set(filter -Huge.*)
  if(ranks EQUAL 2 AND NOT RICCI_SANITIZE)
    set(filter *)
  endif()
  add_test(NAME Mpi.ranks_${ranks}
    COMMAND ${launch} ${ranks} $<TARGET_FILE:mpi_test> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(Mpi.ranks_${ranks} PROPERTIES
    ENVIRONMENT "${environment}" PROCESSORS ${ranks} TIMEOUT 300)
endforeach()

if(RICCI_INSTALL AND NOT RICCI_SANITIZE)
  add_test(NAME Mpi.installed COMMAND ${CMAKE_COMMAND}
    -Dprefix=${PROJECT_BINARY_DIR}/tests/install/prefix -Dlibdir=${CMAKE_INSTALL_LIBDIR}
    -Dcompiler=${CMAKE_CXX_COMPILER} -Dmpi_compiler=${MPI_CXX_COMPILER}
    -Dgenerator=${CMAKE_GENERATOR} "-Dlaunch=${launch}"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/installed.cmake)
  set_tests_properties(Mpi.installed PROPERTIES
    ENVIRONMENT "${environment}" FIXTURES_REQUIRED ricci_installed TIMEOUT 300)
endif()
