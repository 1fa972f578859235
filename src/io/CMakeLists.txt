target_sources(ricci PRIVATE
  entry_parser.cpp
  entry_reader.cpp
  entry_writer.cpp
  file.cpp
  files.cpp
  mtx_header.cpp
  mtx_reader.cpp
  mtx_writer.cpp
  note.cpp
  npy.cpp
  npy_descr.cpp
  npy_header.cpp
  pending_file.cpp
  staged_file.cpp
  text_file.cpp
  text_numbers.cpp
  tns.cpp)
