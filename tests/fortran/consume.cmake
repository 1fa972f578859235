# Builds Fortran programs against the installation in `prefix`, in one of two ways:
#
#   find_package  the tests in programs/, which CTest then runs
#   pkg_config    each program of the manual, which is run at once

include(${CMAKE_CURRENT_LIST_DIR}/../support/script.cmake)

file(REMOVE_RECURSE ${work_dir})
file(MAKE_DIRECTORY ${work_dir})
foreach(module ricci talsh tensor_algebra stsubs)
  if(NOT EXISTS ${prefix}/${includedir}/ricci/fortran/${module}.mod)
    message(FATAL_ERROR "${module}.mod is not installed")
  endif()
endforeach()

if(way STREQUAL "find_package")
  run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/programs -B ${work_dir} -G ${generator}
    -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_Fortran_COMPILER=${compiler} -DCMAKE_Fortran_FLAGS=${flags})
  run(${CMAKE_COMMAND} --build ${work_dir})
  return()
endif()

flags_of_package(package ${prefix}/${libdir} ricci-fortran)
separate_arguments(flags UNIX_COMMAND "${flags}")

read_code_blocks(${CMAKE_CURRENT_LIST_DIR}/../../docs/fortran.md fortran)
if(NOT blocks)
  message(FATAL_ERROR "The manual has no examples")
endif()
foreach(number IN LISTS blocks)
  set(example ${work_dir}/example${number})
  file(WRITE ${example}.f90 "${block_${number}}")
  run(${compiler} ${example}.f90 ${flags} ${package} -Wl,-rpath,${prefix}/${libdir} -o ${example}
    WORKING_DIRECTORY ${work_dir})
  run(${example} WORKING_DIRECTORY ${work_dir})
endforeach()
