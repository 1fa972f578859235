# The conformance suite: a back end against an independent oracle. RICCI_TEST_DEVICE names it, as
# cpu, cuda or emulated. RICCI_TEST_SCALE=20 tries twenty times as many random cases, and
# RICCI_TEST_SEED repeats the one that a failure names.

# The choice of a target, which the tests of the decompositions share.
add_library(test_target OBJECT target.cpp)
target_include_directories(test_target PUBLIC .)
target_compile_options(test_target PRIVATE -O0)
target_link_libraries(test_target PUBLIC simulated_device cuda_emulation GTest::gtest)

# Runs the tests of a binary that match `filter` in one process, with the variables that follow.
function(ricci_add_run name binary filter)
  add_test(NAME ${name} COMMAND ${binary} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "OMP_WAIT_POLICY=passive;OMP_DYNAMIC=false;${ARGN}" TIMEOUT 600)
endfunction()

# These touch every element, which is too slow without optimisation. GCC 12's SLP vectoriser
# drops the rounding when a pair of doubles is cast to float and back, as the oracle does.
set(element_loops array.cpp oracle.cpp values.cpp word_oracle.cpp)
set_source_files_properties(${element_loops}
  PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-slp-vectorize")

# The random cases and their oracle, which the tiler's tests use too.
add_library(engine_cases STATIC
  ${element_loops}
  case.cpp
  crash_note.cpp
  families.cpp
  generator.cpp
  layouts.cpp
  mirror.cpp
  problem.cpp
  spelling.cpp
  verify.cpp
  word_generator.cpp)
target_include_directories(engine_cases PUBLIC . ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(engine_cases PRIVATE -O0)
target_link_libraries(engine_cases PUBLIC test_target ricci_fmt PRIVATE allocation_count)

ricci_add_test(engine
  assemble_test.cpp
  heavy_test.cpp
  huge_test.cpp
  isa_test.cpp
  mirror_test.cpp
  oracle_test.cpp
  overlap_test.cpp
  panels_test.cpp
  pitfalls_test.cpp
  property_test.cpp
  records_test.cpp
  refusal_test.cpp
  rounding_test.cpp
  runs_test.cpp
  scale_test.cpp
  slicing_test.cpp
  streams_test.cpp
  threads_test.cpp
  word_kernels_test.cpp
  words_test.cpp
  workspace_test.cpp)
target_link_libraries(engine PRIVATE engine_cases OpenMP::OpenMP_CXX)

# The emulation runs a GPU's threads one after another, so it gets a share of the random cases, and
# none of the long ones.
if(RICCI_BUILD_LINALG)
  ricci_add_run(Conformance.OnTheEmulatedGpu engine
    -Large.*:Drift.*:Scale.MoreThan2To31Elements:Scale.OperandsWith27AxesOfExtentTwo
    RICCI_TEST_DEVICE=emulated RICCI_TEST_SCALE=$<IF:$<BOOL:${RICCI_SANITIZE}>,0.03,0.3>)
endif()

add_test(NAME Conformance.FailsWithoutTheGpuThatItAsksFor COMMAND ${CMAKE_COMMAND}
  "-Dcommand=${CMAKE_CROSSCOMPILING_EMULATOR};$<TARGET_FILE:engine>"
  "-Dreason=RICCI_TEST_DEVICE asks for a GPU, but device cuda:0 is not available"
  -P ${PROJECT_SOURCE_DIR}/tests/support/must_fail.cmake)
set_tests_properties(Conformance.FailsWithoutTheGpuThatItAsksFor PROPERTIES
  ENVIRONMENT "RICCI_TEST_DEVICE=cuda;CUDA_VISIBLE_DEVICES=-1" TIMEOUT 600)

if(TARGET simulated_plugin)
  add_dependencies(engine simulated_plugin)
  ricci_add_run(Conformance.CopiesToADevice engine Mirror.*:Overlap.*:Refusal.*
    RICCI_TEST_DEVICE=cuda RICCI_CUDA_PLUGIN=$<TARGET_FILE:simulated_plugin> RICCI_TEST_SCALE=0.2)
endif()
