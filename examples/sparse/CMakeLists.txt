find_package(Threads REQUIRED)

ricci_add_example(poisson Poisson ricci::linalg Threads::Threads)
ricci_add_example(cloth Cloth ricci::linalg)
