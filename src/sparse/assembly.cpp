#include <ricci/sparse/assembly.hpp>

#include <fmt/format.h>

#include <array>

#include "sparse/call.hpp"
#include "sparse/ordering.hpp"

namespace ricci::sparse {

SparseTensor from_triplets(const ArrayView& rows, const ArrayView& columns, const ArrayView& values,
                           const Indices& extents, const Options& options) {
  return from_triplets(std::array{rows, columns}, values, extents, options);
}

SparseTensor from_triplets(std::span<const ArrayView> coordinates, const ArrayView& values,
                           const Indices& extents, const Options& options) {
  return public_call("from_triplets", options, [&](Job& job) {
    const DType dtype = checked_values(values, options);
    const auto plain = plain_list(values, dtype, job);
    return assemble(coordinates, {plain.get(), dtype, values.size}, extents, options.format, job);
  });
}

struct Assembly::Shared : Ordering {};

Assembly::Assembly(const ArrayView& rows, const ArrayView& columns, const Indices& extents,
                   const Options& options)
    : Assembly(std::array{rows, columns}, extents, options) {}

Assembly::Assembly(std::span<const ArrayView> coordinates, const Indices& extents,
                   const Options& options) {
  shared_ = public_call("Assembly", options, [&](Job& job) {
    if (extents.empty()) throw Error("at rank 0 there are no indices to count the triplets by");
    const Index count = coordinates.empty() ? 0 : coordinates[0].size;
    return std::make_shared<Shared>(Shared{order_tuples(
        checked_tuples(coordinates, count, extents, job), {extents, options.format}, job)});
  });
}

SparseTensor Assembly::operator()(const ArrayView& values, const Options& options) const {
  const Ordering& ordering = shared();
  return public_call("Assembly", options, [&](Job& job) {
    const DType dtype = checked_values(values, options);
    if (values.size != ordering.tuples) {
      throw Error(fmt::format("it was made for {} triplets, but there are {} values",
                              ordering.tuples, values.size));
    }
    const auto plain = plain_list(values, dtype, job);
    return delivered(reassemble(ordering, plain.get(), dtype, job), options, job);
  });
}

Index Assembly::triplets() const { return shared().tuples; }
Index Assembly::entries() const { return shared().pattern->entries; }
std::span<const Index> Assembly::extents() const { return shared().pattern->extents; }

const Assembly::Shared& Assembly::shared() const {
  if (shared_ == nullptr) throw Error("Assembly: it has been moved from");
  return *shared_;
}

}  // namespace ricci::sparse
