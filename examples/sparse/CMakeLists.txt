find_package(Threads REQUIRED)

add_executable(ricci_poisson poisson.cpp)
target_link_libraries(ricci_poisson PRIVATE ricci::linalg Threads::Threads)

add_executable(ricci_cloth cloth.cpp)
target_link_libraries(ricci_cloth PRIVATE ricci::linalg)

if(RICCI_BUILD_TESTS)
  add_test(NAME Poisson COMMAND ricci_poisson)
  add_test(NAME Cloth COMMAND ricci_cloth)
  set_tests_properties(Poisson Cloth PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
