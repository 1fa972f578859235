#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include <ricci/core/operators.hpp>
#include <ricci/core/refusal.hpp>
#include <ricci/linalg/decompositions.hpp>

#include "core/rounding.hpp"
#include "linalg/cutoff.hpp"
#include "linalg/thin_svd.hpp"

namespace ricci::decompositions {
namespace {

/// The largest rank that the options and the bond's sizes allow. No value is dropped for the sake
/// of those sizes unless a rank was asked for.
Index largest_rank(const Split& split, Index full_rank, const SvdOptions& options) {
  const Index given = split.size_of(split.bond);
  const auto refuse = [&](const std::string& problem) {
    split.refuse(fmt::format("the sizes of the bond make {}, {}", given, problem),
                 split.bond_places);
  };
  if (given == 0 && (split.open || full_rank > 0)) refuse("but must make at least 1");
  if (options.max_rank && *options.max_rank < given) {
    refuse(fmt::format("which is more than max_rank, {}", *options.max_rank));
  }
  if (!split.open) {
    if (given > full_rank) refuse(fmt::format("but there are {} singular values", full_rank));
    if (options.cutoff > 0) refuse("which leaves the cutoff no rank to choose");
    return given;
  }
  if (options.max_rank && *options.max_rank < full_rank) return *options.max_rank / given * given;
  if (full_rank % given != 0) {
    refuse(fmt::format("which does not divide the {} singular values; give a max_rank below that",
                       full_rank));
  }
  return full_rank;
}

/// One for each batch label, and then the left factor's axes with only their bond labels.
Axes axes_of_values(const Split& split) {
  Axes axes;
  axes.reserve(split.batch.size() + split.bond.size());
  for (const std::size_t label : split.batch) axes.push_back({label});
  for (const Labels& axis : split.factors[0]) {
    Labels bond;
    for (const std::size_t label : axis) {
      if (std::ranges::count(split.bond, label) > 0) bond.push_back(label);
    }
    if (!bond.empty()) axes.push_back(bond);
  }
  if (axes.size() > max_rank) {
    split.refuse(fmt::format("the singular values would have rank {}, but the limit is {}",
                             axes.size(), max_rank),
                 split.factor_places);
  }
  return axes;
}

Svd truncated_svd(const detail::LapackSource& lapack, Split& split, const Operand& x,
                  const SvdOptions& options) {
  check_truncation(options);
  const Site site(x, options.device, options.context);
  const BatchShape shape = tall_shape(split, x.layout.dtype);
  Index rank = largest_rank(split, shape.full_rank, options);
  const Axes value_axes = axes_of_values(split);
  check_svd_memory(shape, site, rank);
  ThinSvd thin(lapack, shape, split, x, site);

  std::vector<double>& values = thin.values;
  const Spectra spectra{values, shape.full_rank};
  if (split.open) {
    const Index unit = split.size_of(split.bond);
    const Index needed = rank_for_cutoff(spectra, options.cutoff, options.cutoff_mode);
    if (needed < rank) rank = round_up(needed, unit);
  }
  split.set_rank(rank);

  Svd result;
  result.info = truncation_at(spectra, rank);
  std::optional<Numbers> there(std::in_place, site, values);
  Labelled weights(split, there->data(), DType::float64,
                   {{split.batch, shape.count > 0 ? shape.full_rank : 0}, {split.bond, 1}});
  result.s = new_tensor(real_dtype(shape.dtype), value_axes, split, site, weights);
  if (options.absorb == Absorb::both) {
    for (double& value : values) value = std::sqrt(value);
    weights.data = there.emplace(site, values).data();
  }
  const auto factor = [&](int side, Absorb alone) {
    const Labels& own = split.own[side];
    const bool absorbs = options.absorb == alone || options.absorb == Absorb::both;
    return new_tensor(shape.dtype, split.factors[side], split, site,
                      side == shape.row_side ? thin.u.labelled(split, own, split.bond)
                                             : thin.vh.labelled(split, split.bond, own),
                      absorbs ? &weights : nullptr);
  };
  result.u = factor(0, Absorb::left);
  result.vh = factor(1, Absorb::right);
  return result;
}

}  // namespace
}  // namespace ricci::decompositions

namespace ricci {

Svd erased::svd(const SvdOptions& options, std::string_view pattern, const Operand& x,
                std::span<const AxisSize> sizes, const detail::LapackSource& lapack) {
  auto split = bind_split("svd", decompositions::Bonded::yes, pattern, x, sizes);
  return on_behalf_of("svd",
                      [&] { return decompositions::truncated_svd(lapack, split, x, options); });
}

}  // namespace ricci
