# Their time is spent in the library, and full optimisation would double theirs in the compiler.
add_compile_options(-O1)

ricci_add_example(circuit.cpp Circuit ricci::linalg)
ricci_add_example(dmrg.cpp Dmrg ricci::linalg)
