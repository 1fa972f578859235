# Builds and runs the two consumers in each of the ways that a user would.
#
#   this_build           installs the build under test, then uses find_package and pkg-config
#   shared_subdirectory  uses add_subdirectory with BUILD_SHARED_LIBS, then does the same with that

include(${settings})
include(${CMAKE_CURRENT_LIST_DIR}/../support/script.cmake)

function(expect_output expected)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  if(NOT output STREQUAL "${expected}\n")
    message(FATAL_ERROR "${ARGN} printed '${output}', not '${expected}'")
  endif()
endfunction()

# The program asks for the GPUs, and must load the CUDA plug-in from `folder`, as the loader reports.
function(expect_plugin folder)
  if(NOT has_cuda)
    return()
  endif()
  execute_process(COMMAND ${CMAKE_COMMAND} -E env --unset=RICCI_CUDA_PLUGIN LD_DEBUG=libs ${ARGN}
    OUTPUT_QUIET ERROR_VARIABLE report)
  string(REGEX MATCH "calling init: ([^\n]*)/libricci-cuda-${version}.so" is_loaded "${report}")
  file(REAL_PATH "${CMAKE_MATCH_1}" found)
  file(REAL_PATH ${folder} folder)
  if(NOT is_loaded OR NOT found STREQUAL folder)
    message(FATAL_ERROR "${ARGN} did not load the CUDA plug-in from ${folder}:\n${report}")
  endif()
endfunction()

function(expect_refusal pattern)
  execute_process(COMMAND ${ARGN} ERROR_VARIABLE errors COMMAND_ERROR_IS_FATAL ANY)
  if(NOT errors MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN} gave the reason '${errors}', not '${pattern}'")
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
  flags_of_package(flags ${prefix}/${libdir} "${package} = ${version}")
  if(EXISTS ${prefix}/${libdir}/libricci.so)
    list(APPEND flags -Wl,-rpath,${prefix}/${libdir})
  endif()
  run(${compiler} -std=c++20 ${CMAKE_CURRENT_LIST_DIR}/${program}.cpp ${flags}
    -o ${work_dir}/${program})
  expect_output("${expected}" ${work_dir}/${program})
endfunction()

# Moving the installed tree shows that nothing in it depends on where it is.
function(check_installation binary_dir)
  run(${CMAKE_COMMAND} --install ${binary_dir} --prefix ${work_dir}/installed)
  file(RENAME ${work_dir}/installed ${work_dir}/moved)
  check_project(find_package ${work_dir}/find_package -DCMAKE_PREFIX_PATH=${work_dir}/moved)
  check_pkg_config(${work_dir}/moved ricci consumer "ricci ${version}: 31")
  check_pkg_config(${work_dir}/moved ricci-linalg linalg_consumer "rank 1: 125")
  expect_plugin(${work_dir}/moved/${libdir} ${work_dir}/find_package/consumer)
  expect_plugin(${work_dir}/moved/${libdir} ${work_dir}/consumer)
endfunction()

function(check_missing_plugin)
  file(REMOVE ${work_dir}/moved/${libdir}/libricci-cuda-${version}.so)
  unset(ENV{RICCI_CUDA_PLUGIN})
  expect_refusal("was not found.*install the CUDA toolkit" ${work_dir}/consumer)
  file(WRITE ${work_dir}/moved/${libdir}/libricci-cuda-${version}.so "")
  if(NOT has_cuda)
    # Only a build with the plug-in gives its users a run path.
    set(ENV{LD_LIBRARY_PATH} ${work_dir}/moved/${libdir}:$ENV{LD_LIBRARY_PATH})
  endif()
  expect_refusal("could not be loaded: .*/libricci-cuda" ${work_dir}/consumer)
  set(ENV{RICCI_CUDA_PLUGIN} ${work_dir}/absent.so)
  expect_refusal("RICCI_CUDA_PLUGIN names could not be loaded: .*absent.so" ${work_dir}/consumer)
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
    expect_plugin(${work_dir}/moved/${libdir} ${work_dir}/moved/bin/ricci info)
  endif()
  check_missing_plugin()
else()
  check_project(add_subdirectory ${subdirectory_binary_dir}
    -DBUILD_SHARED_LIBS=ON -DRICCI_INSTALL=ON)
  expect_plugin(${subdirectory_binary_dir}/ricci/src/cuda ${subdirectory_binary_dir}/consumer)
  check_installation(${subdirectory_binary_dir})
endif()
