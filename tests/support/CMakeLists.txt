# What the tests of several folders share. The rest of it is headers.

# Whoever links this has its `operator new`.
add_library(allocation_count OBJECT allocation_count.cpp)
target_compile_options(allocation_count PRIVATE -O0)
target_compile_features(allocation_count PRIVATE cxx_std_20)
