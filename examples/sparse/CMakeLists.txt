find_package(Threads REQUIRED)

ricci_add_example(poisson.cpp Poisson ricci::linalg Threads::Threads)
ricci_add_example(cloth.cpp Cloth ricci::linalg)
