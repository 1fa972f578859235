# Every C++ example in these pages is compiled and run.
set(pages ../README.md cpp.md cpp-verbs.md notation.md)
list(TRANSFORM pages PREPEND ${PROJECT_SOURCE_DIR}/docs/)
set(extract ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake)
add_custom_command(OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${extract}
  DEPENDS ${pages} ${extract}
  VERBATIM)

ricci_add_test(tensor_test any_tensor_test.cpp einsum_test.cpp foreign_test.cpp inline_test.cpp
  shaping_test.cpp tensor_test.cpp words_test.cpp ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp)
target_link_libraries(tensor_test PRIVATE ricci_eigen)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
