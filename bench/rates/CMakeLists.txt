# The CPU back end once more, with variables for the cost model's constants. These objects
# are linked before the library, whose own copies of them are then left out.
file(READ ${PROJECT_SOURCE_DIR}/src/cpu/rates.hpp rates)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/rates.hpp)
string(REGEX REPLACE "inline constexpr Rate ([a-z0-9_]+)([^;]+);"
  "inline double \\1 = Rate\\2;\ninline const bool \\1_enlisted = bench::enlist(\"\\1\", \\1);"
  rates "${rates}")
file(CONFIGURE OUTPUT cpu/rates.hpp CONTENT "#include \"registry.hpp\"\n// NOLINTBEGIN\n${rates}// NOLINTEND\n")

get_target_property(model ricci SOURCES)
list(FILTER model INCLUDE REGEX "/src/cpu/[a-z_]+\\.cpp$")
add_library(ricci_free_model OBJECT EXCLUDE_FROM_ALL ${model})
set_target_properties(ricci_free_model PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(ricci_free_model PUBLIC . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_free_model PUBLIC ricci ricci_fmt OpenMP::OpenMP_CXX)

add_executable(ricci_rates EXCLUDE_FROM_ALL fit.cpp trials.cpp)
target_link_libraries(ricci_rates PRIVATE ricci_free_model)

add_executable(ricci_gpu_ways EXCLUDE_FROM_ALL gpu_ways.cpp)
target_include_directories(ricci_gpu_ways PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_gpu_ways PRIVATE ricci ricci_fmt)
