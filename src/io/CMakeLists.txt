target_sources(
    ricci PRIVATE file.cpp npy.cpp npy_descr.cpp npy_header.cpp pending_file.cpp staged_file.cpp)
