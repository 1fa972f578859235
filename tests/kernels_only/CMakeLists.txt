# The tests of a build without ricci::linalg: those of the CPU's kernels, which need neither BLAS nor
# LAPACK. `make test-aarch64` runs the ones with the label `kernels`.

add_library(cuda_emulation STATIC no_emulation.cpp)
target_include_directories(cuda_emulation PUBLIC ../cuda ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuda_emulation PUBLIC ricci)

foreach(folder engine sparse sparse_einsum)
  add_subdirectory(../${folder} ${folder})
endforeach()

# An emulator translates the library anew for each process, so many tests share one.
function(ricci_add_kernel_run name binary)
  list(JOIN ARGN : filter)
  ricci_add_run(Kernels.${name} ${binary} ${filter})
  set_tests_properties(Kernels.${name} PROPERTIES LABELS kernels TIMEOUT 1800)
endfunction()

ricci_add_kernel_run(products engine Isa.* Random/Forced.* SplitSum.* SameBits.*)
ricci_add_kernel_run(edges engine Assemble.* Cast.* GivenDType.* Overlap.* Pitfall.* Rounding.*)
ricci_add_kernel_run(large engine KeptPacks.* Panels.* Large.* FarApart.* Scale.Rank64)
ricci_add_kernel_run(runs engine Records.* ShortRuns.* LongRuns.*)
ricci_add_kernel_run(maps engine Words*)
ricci_add_kernel_run(sparse sparse_test -SparseGpu.* SparseSimulation.*)
ricci_add_kernel_run(sparse_einsum sparse_einsum_test SparseEinsum.* SparseEinsumCalls.*)
