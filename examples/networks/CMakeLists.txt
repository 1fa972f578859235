foreach(example circuit dmrg)
  add_executable(ricci_${example} ${example}.cpp)
  target_link_libraries(ricci_${example} PRIVATE ricci::linalg)
  # Their time is spent in the library, and full optimisation would double theirs in the compiler.
  target_compile_options(ricci_${example} PRIVATE -O1)
endforeach()

if(RICCI_BUILD_TESTS)
  add_test(NAME Circuit COMMAND ricci_circuit)
  add_test(NAME Dmrg COMMAND ricci_dmrg)
  set_tests_properties(Circuit Dmrg PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
