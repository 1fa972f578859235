add_executable(ricci_demo demo.cpp)
target_link_libraries(ricci_demo PRIVATE ricci::ricci)

if(RICCI_BUILD_TESTS)
  add_test(NAME Demo COMMAND ricci_demo)
  set_tests_properties(Demo PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
