# Builds and runs the two consumers in each of the ways that a user would.
#
#   this_build           installs the build under test, then uses find_package and pkg-config
#   shared_subdirectory  uses add_subdirectory with BUILD_SHARED_LIBS, then does the same with that

include(${settings})

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(expect_output expected)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output STREQUAL "${expected}\n")
    message(FATAL_ERROR "${ARGN} printed '${output}', not '${expected}'")
  endif()
endfunction()

function(check_project name binary_dir)
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/${name} -B ${binary_dir} ${configure_flags}
    --no-warn-unused-cli ${ARGN})
  run(${CMAKE_COMMAND} --build ${binary_dir})
  expect_output("ricci ${version}: 31" ${binary_dir}/consumer)
  expect_output("rank 1: 125" ${binary_dir}/linalg_consumer)
endfunction()

function(check_pkg_config prefix package program expected)
  set(ENV{PKG_CONFIG_PATH} ${prefix}/${libdir}/pkgconfig)
  expect_output(${version} pkg-config --modversion ${package})
  execute_process(COMMAND pkg-config --cflags --libs ${package}
    OUTPUT_VARIABLE flags COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(flags UNIX_COMMAND "${flags}")
  run(${compiler} -std=c++20 ${CMAKE_CURRENT_LIST_DIR}/${program}.cpp ${flags}
    -Wl,-rpath,${prefix}/${libdir} -o ${work_dir}/${program})
  expect_output("${expected}" ${work_dir}/${program})
endfunction()

# Moving the installed tree shows that nothing in it depends on where it is.
function(check_installation binary_dir)
  run(${CMAKE_COMMAND} --install ${binary_dir} --prefix ${work_dir}/installed)
  file(RENAME ${work_dir}/installed ${work_dir}/moved)
  check_project(find_package ${work_dir}/find_package -DCMAKE_PREFIX_PATH=${work_dir}/moved)
  check_pkg_config(${work_dir}/moved ricci consumer "ricci ${version}: 31")
  check_pkg_config(${work_dir}/moved ricci-linalg linalg_consumer "rank 1: 125")
endfunction()

file(REMOVE_RECURSE ${work_dir})
if(scenario STREQUAL "this_build")
  check_installation(${ricci_binary_dir})
  if(has_command)
    expect_output("ricci ${version}" ${work_dir}/moved/bin/ricci --version)
    # This loads the plug-in for LAPACK from the moved tree.
    file(WRITE ${work_dir}/x.mtx "%%MatrixMarket matrix array real general\n2 1\n3\n4\n")
    run(${work_dir}/moved/bin/ricci qr "a b -> a k, k b" ${work_dir}/x.mtx
      -o ${work_dir}/q.npy -o ${work_dir}/r.npy)
  endif()
else()
  check_project(add_subdirectory ${subdirectory_binary_dir}
    -DBUILD_SHARED_LIBS=ON -DRICCI_INSTALL=ON)
  check_installation(${subdirectory_binary_dir})
endif()
