# Optimising CLI11 and nlohmann/json takes three times as long as compiling them, for code that runs
# once.
add_library(ricci_cli_readers OBJECT
  arguments/bench_command.cpp
  arguments/dispatch.cpp
  arguments/file_commands.cpp
  arguments/linalg_commands.cpp
  arguments/options.cpp
  arguments/packing_commands.cpp
  arguments/verb_commands.cpp
  json/bench_records.cpp
  json/document.cpp
  json/files.cpp)
target_compile_options(ricci_cli_readers PRIVATE -O0)
target_include_directories(ricci_cli_readers PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_cli_readers PUBLIC ricci PRIVATE ricci_cli11 ricci_fmt ricci_json)

add_executable(ricci_cli
  bench/bench.cpp
  bench/cases.cpp
  bench/check.cpp
  bench/measure.cpp
  bench/sweep.cpp
  decompose.cpp
  explain.cpp
  file_names.cpp
  info.cpp
  input.cpp
  job.cpp
  main.cpp
  network/dot.cpp
  network/figures.cpp
  network/network.cpp
  network/picture.cpp
  network/report.cpp
  network/svg.cpp
  network/tree_layout.cpp
  output.cpp
  packing.cpp
  planned_job.cpp
  progress_bar.cpp
  run.cpp
  signals.cpp
  solve.cpp
  values.cpp)
set_target_properties(ricci_cli PROPERTIES
  OUTPUT_NAME ricci
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# It only converts, and more would double its time to compile.
target_compile_options(ricci_cli PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
target_link_libraries(ricci_cli PRIVATE ricci_cli_readers ricci_linalg_lazy ricci_fmt)
