# Every C++ example in these pages is compiled and run.
set(pages ${PROJECT_SOURCE_DIR}/docs/cpp.md ${PROJECT_SOURCE_DIR}/docs/notation.md)
set(extract ${CMAKE_CURRENT_SOURCE_DIR}/extract_examples.cmake)
add_custom_command(OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${extract}
  DEPENDS ${pages} ${extract}
  VERBATIM)

ricci_add_test(tensor_test any_tensor_test.cpp einsum_test.cpp inline_test.cpp tensor_test.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp)
