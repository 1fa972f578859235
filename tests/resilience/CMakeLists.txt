ricci_add_test(shortage_test
  heap.cpp
  sweep.cpp

  dense_test.cpp
  files_test.cpp
  gpu_test.cpp
  linalg_test.cpp
  long_run_test.cpp
  sparse_test.cpp
  sweep_test.cpp
  tasks_test.cpp)
target_link_libraries(shortage_test PRIVATE allocation_count simulated_device ricci::linalg)
if(RICCI_BUILD_C)
  target_sources(shortage_test PRIVATE c_test.cpp)
  target_link_libraries(shortage_test PRIVATE ricci::c)
endif()

# The linker sends these calls to heap.cpp, from all static code: Eigen, the pool, and the
# `operator new` that shared libraries use too. A sanitizer still sees each block.
foreach(function malloc calloc realloc posix_memalign free mmap munmap)
  target_link_options(shortage_test PRIVATE LINKER:--wrap=${function})
endforeach()
set_source_files_properties(sweep.cpp PROPERTIES
  COMPILE_DEFINITIONS RICCI_MOST_POINTS=$<IF:$<BOOL:${RICCI_SANITIZE}>,30,300>)

ricci_add_test(crowd_test crowd_test.cpp)
ricci_test_threads(crowd_test)
