#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include <ricci/core/operand.hpp>

namespace ricci {

/// What a Matrix Market file may say of a matrix, so as to hold only its lower triangle.
enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

/// What each entry of a Matrix Market file holds.
enum class Field : std::uint8_t { real, complex, integer, pattern };

/// The banner's word.
std::string_view name_of(Symmetry symmetry);
std::string_view name_of(Field field);

/// What a .mtx file says about its matrix or vector.
struct MatrixMarketHeader {
  /// One extent for a `vector`, and two for a `matrix`.
  std::vector<Index> extents;
  /// Whether the format is `coordinate`, and not `array`.
  bool coordinate = true;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  /// How many entries the file claims to list, which for a symmetric matrix is one triangle's.
  Index entries = 0;
  /// The dtype that `save` noted, or else the widest of the field.
  DType dtype = DType::float64;
};

/// Describes a .mtx file without reading its entries. Throws `Error` as `load` does.
MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path);

}  // namespace ricci
