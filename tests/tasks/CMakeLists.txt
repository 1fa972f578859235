ricci_add_test(tasks_test fixtures.cpp borrowing_test.cpp failure_test.cpp memory_test.cpp
  order_test.cpp process_test.cpp program_test.cpp residency_test.cpp task_test.cpp verbs_test.cpp)
target_link_libraries(tasks_test PRIVATE simulated_device)

ricci_test_threads(tasks_test)
