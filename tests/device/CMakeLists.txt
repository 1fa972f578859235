# The simulated device, for any test that links it, and as a plug-in.
add_library(simulated_device STATIC simulated_device.cpp simulated_sparse.cpp simulation.cpp)
target_include_directories(simulated_device PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(simulated_device PRIVATE -O0)
target_link_libraries(simulated_device PUBLIC ricci)
set_target_properties(simulated_device PROPERTIES POSITION_INDEPENDENT_CODE ON)

if(NOT RICCI_BUILD_LINALG)
  return()
endif()

# Whoever links this one also links a library that defines system_lapack().
add_library(simulated_dense_library OBJECT simulated_dense_library.cpp)
target_compile_options(simulated_dense_library PRIVATE -O0)
target_link_libraries(simulated_dense_library PUBLIC simulated_device)
set_target_properties(simulated_dense_library PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_library(simulated_plugin MODULE simulated_plugin.cpp plugin_controls.cpp)
target_link_libraries(simulated_plugin PRIVATE
  simulated_device simulated_dense_library ricci_linalg_lazy)
target_link_options(simulated_plugin PRIVATE LINKER:--exclude-libs,ALL)
