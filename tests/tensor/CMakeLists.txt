ricci_add_test(tensor_test any_tensor_test.cpp einsum_test.cpp foreign_test.cpp inline_test.cpp
  shaping_test.cpp tensor_test.cpp words_test.cpp)
target_link_libraries(tensor_test PRIVATE ricci_eigen)

# Every C++ example of the documentation is compiled and run. All pages may use the declarations of
# the first two.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(PREPEND pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/cpp.md)
list(REMOVE_DUPLICATES pages)
# tests/mpi runs this one.
list(REMOVE_ITEM pages ${PROJECT_SOURCE_DIR}/docs/mpi.md)
set(extract ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake)
add_custom_command(OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${extract}
  DEPENDS ${pages} ${extract} ../support/script.cmake
  VERBATIM)

ricci_add_test(docs_test ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp)
target_link_libraries(docs_test PRIVATE ricci::linalg ricci_eigen)
set_target_properties(docs_test PROPERTIES UNITY_BUILD OFF)
