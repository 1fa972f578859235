ricci_add_test(test_io npy_header_test.cpp npy_test.cpp pending_file_test.cpp text_reading_test.cpp
  text_writing_test.cpp)
