ricci_add_example(ccd.f90 Ccd ricci::fortran)
