add_executable(ricci_demo demo.cpp)
target_link_libraries(ricci_demo PRIVATE ricci::ricci)

add_executable(ricci_vision_transformer vision_transformer.cpp)
target_link_libraries(ricci_vision_transformer PRIVATE ricci::ricci)

if(RICCI_BUILD_TESTS)
  add_test(NAME Demo COMMAND ricci_demo)
  add_test(NAME VisionTransformer COMMAND ricci_vision_transformer)
  set_tests_properties(Demo VisionTransformer PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()

add_subdirectory(networks)
add_subdirectory(sparse)
