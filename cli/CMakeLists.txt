add_executable(ricci_cli
  arguments.cpp
  commands.cpp
  job.cpp
  main.cpp
  packing.cpp
  progress_bar.cpp
  signals.cpp
  values.cpp)
set_target_properties(ricci_cli PROPERTIES
  OUTPUT_NAME ricci
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(ricci_cli PRIVATE ricci ricci_cli11 ricci_fmt)
# Optimising CLI11 takes three times as long as compiling it, for code that runs once.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
