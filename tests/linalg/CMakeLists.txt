if(NOT LAPACK_FOUND)
  message(FATAL_ERROR "The tests need LAPACK: scripts/setup.sh installs one")
endif()

ricci_add_test(linalg_test decomposition_test.cpp failure_test.cpp fence_test.cpp truncation_test.cpp)
target_link_libraries(linalg_test PRIVATE ricci::linalg OpenMP::OpenMP_CXX)
