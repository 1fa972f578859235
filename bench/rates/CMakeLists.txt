# The cost model once more, with variables for its constants. These objects are linked before the
# library, whose own copies of them are then left out.
file(READ ${PROJECT_SOURCE_DIR}/src/cpu/rates.hpp rates)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/rates.hpp)
string(REGEX REPLACE "inline constexpr double ([a-z0-9_]+) = ([^;]+);"
  "inline double \\1 = \\2;\ninline const bool \\1_enlisted = bench::enlist(\"\\1\", \\1);"
  rates "${rates}")
file(CONFIGURE OUTPUT cpu/rates.hpp CONTENT "#include \"registry.hpp\"\n// NOLINTBEGIN\n${rates}// NOLINTEND\n")

set(model block_copy block_cost cost machine tile_choice transfer)
list(TRANSFORM model REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/cpu/\\0.cpp")
add_executable(ricci_rates EXCLUDE_FROM_ALL fit.cpp trials.cpp ${model})
target_include_directories(ricci_rates PRIVATE . ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(ricci_rates PRIVATE ricci ricci_fmt)
