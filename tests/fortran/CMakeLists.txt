# The programs are built against the installed package. They are part of this build only for the
# sanitizers and the GPU bundle.
if(RICCI_INSTALL AND NOT RICCI_SANITIZE)
  add_subdirectory(programs EXCLUDE_FROM_ALL)
  set(flags "")
  if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
    set(flags "-std=f2018 -Wall $<$<BOOL:${RICCI_WARNINGS_AS_ERRORS}>:-Werror>")
  endif()
  set(consume ${CMAKE_COMMAND} -Dprefix=${PROJECT_BINARY_DIR}/tests/install/prefix
    -Dlibdir=${CMAKE_INSTALL_LIBDIR} -Dincludedir=${CMAKE_INSTALL_INCLUDEDIR}
    -Dcompiler=${CMAKE_Fortran_COMPILER} -Dflags=${flags} -Dgenerator=${CMAKE_GENERATOR})
  foreach(way find_package pkg_config)
    add_test(NAME Fortran.${way} COMMAND ${consume} -Dway=${way}
      -Dwork_dir=${CMAKE_CURRENT_BINARY_DIR}/${way} -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
    set_tests_properties(Fortran.${way} PROPERTIES FIXTURES_REQUIRED ricci_installed
      FIXTURES_SETUP fortran_${way} ENVIRONMENT OMP_WAIT_POLICY=passive)
  endforeach()
  set(program ${CMAKE_CURRENT_BINARY_DIR}/find_package/fortran_test)
else()
  add_subdirectory(programs)
  set(program $<TARGET_FILE:fortran_test>)
endif()

set(environment OMP_WAIT_POLICY=passive RICCI_SIMULATED_BYTES=4194304
  RICCI_CUDA_PLUGIN=$<TARGET_FILE:simulated_plugin>)
set(groups arrays verbs talsh_algebra talsh_devices talsh_session talsh_reports)
foreach(group IN LISTS groups)
  add_test(NAME Fortran.${group} COMMAND ${program} ${group})
endforeach()
add_test(NAME Fortran.without_stat COMMAND ${CMAKE_COMMAND} "-Dcommand=${program};without_stat"
  "-Dreason=Error in ricci_einsum: .*shape \\(2\\)"
  -P ${PROJECT_SOURCE_DIR}/tests/support/must_fail.cmake)
foreach(group ${groups} without_stat)
  set_tests_properties(Fortran.${group} PROPERTIES
    FIXTURES_REQUIRED fortran_find_package ENVIRONMENT "${environment}" TIMEOUT 300)
endforeach()

# Two contractions of 90 flops; 9 and 15 numbers go to the GPU, and 9 come back.
string(JOIN ".*" reports
  "data kind 8, with extents 5 3, on devices 0 1\n"
  "  2 2: 1.0+e\\+01\nTask on device 1 with status 2000005"
  "device 0" "Flops: +90\n"
  "device 1" "completed: 1\n" "Flops: +90\n" "Bytes in: +192\n +Bytes out: +72\n"
  "status 0\n" " 0 failed")
set_tests_properties(Fortran.talsh_reports PROPERTIES PASS_REGULAR_EXPRESSION "${reports}")
