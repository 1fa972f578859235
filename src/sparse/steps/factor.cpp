#include "sparse/steps/factor.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ricci::mixed {
namespace {

/// Cycles to clear one byte.
constexpr double clear_cycles = 0.1;

}  // namespace

Labels Elements::labels() const {
  Labels labels;
  for (const Mode& mode : modes) {
    if (!has(labels, mode.label)) labels.push_back(mode.label);
  }
  return labels;
}

Index Elements::stride(int label) const {
  Index stride = 0;
  for (const Mode& mode : modes) stride += mode.label == label ? mode.stride : 0;
  return stride;
}

Elements elements_of(const void* data, const Layout& layout, bool conjugate,
                     const Binding::Term& term, std::span<const Index> extents) {
  Elements elements{static_cast<const std::byte*>(data), layout.dtype,
                    conjugate && kind_of(layout.dtype) == Kind::complex};
  for (std::size_t axis = 0; axis < term.size(); ++axis) {
    Index faster = layout.extents[axis];
    for (const int label : term[axis]) {
      if (extents[label] == 1) continue;
      faster /= std::max<Index>(extents[label], 1);
      elements.modes.push_back({label, faster * layout.byte_strides[axis]});
    }
  }
  return elements;
}

Labels Factor::order() const {
  return is_sparse() && pattern->format == Format::csc ? Labels{axes[1], axes[0]} : axes;
}

SmallVector<Index> Factor::positions_of(const Labels& labels) const {
  SmallVector<Index> positions;
  for (const int label : labels) positions.push_back(std::ranges::find(axes, label) - axes.begin());
  return positions;
}

bool Factor::is_compressed_by(const Labels& labels) const {
  return is_sparse() && pattern->is_compressed() && labels == Labels{order()[0]};
}

SparseTensor Factor::tensor() const {
  return {pattern, values.dtype, {owner, values.data}, borrowed};
}

SmallVector<Index> Run::extents_of(const Labels& labels) const {
  SmallVector<Index> extents;
  for (const int label : labels) extents.push_back(extents_[label]);
  return extents;
}

int Run::add_label(Index extent) {
  extents_.push_back(extent);
  return static_cast<int>(extents_.size()) - 1;
}

Factor Run::allocate(const Labels& labels) {
  job_.check_room(volume(labels) * static_cast<double>(size_of(dtype_)));
  Factor factor{.values = {.dtype = dtype_}};
  factor.values.modes.resize(labels.size());
  Index bytes = size_of(dtype_);
  for (std::size_t i = labels.size(); i-- > 0;) {
    factor.values.modes[i] = {labels[i], bytes};
    bytes *= extents_[labels[i]];
  }
  factor.owner = job_.allocate(bytes, 1);
  factor.values.data = static_cast<const std::byte*>(factor.owner.get());
  return factor;
}

Factor Run::copy(const Factor& factor, const Labels& labels, DType via) {
  Labels moving;
  Elements source = factor.values;
  source.modes.clear();
  for (const int label : labels) {
    const Index stride = factor.values.stride(label);
    if (stride == 0) continue;
    moving.push_back(label);
    source.modes.push_back({label, stride});
  }
  Factor made = allocate(moving);
  dense({&source, 1}, {made.values, via}, {});
  for (const int label : without(labels, moving)) made.values.modes.push_back({label, 0});
  return {made.values, std::move(made.owner), false, factor.pattern, factor.axes, factor.entry};
}

Outcome Run::adopt(const SparseTensor& tensor, const Labels& axes) {
  if (tensor.entries() == 0) return std::nullopt;
  Factor factor;
  factor.owner = tensor.shared_values();
  factor.borrowed = tensor.is_borrowed();
  factor.values.data = static_cast<const std::byte*>(factor.owner.get());
  factor.values.dtype = tensor.dtype();
  if (axes.empty()) return factor;
  factor.pattern = tensor.pattern();
  factor.axes = axes;
  factor.entry = add_label(tensor.entries());
  factor.values.modes.push_back({factor.entry, size_of(tensor.dtype())});
  return factor;
}

void Run::begin(const Target& target) {
  if (target.beta.is_one() && !target.addend && target.dtype == target.output.dtype) return;
  Index bytes = size_of(target.output.dtype);
  bool contiguous = true;
  for (std::size_t i = target.output.modes.size(); i-- > 0;) {
    contiguous = contiguous && target.output.modes[i].stride == bytes;
    bytes *= extents_[target.output.modes[i].label];
  }
  if (contiguous && target.beta.is_zero()) {
    job_.for_ranges(bytes, clear_cycles, [&](Index first, Index end) {
      std::memset(target.data() + first, 0, static_cast<std::size_t>(end - first));
    });
    return;
  }
  // An empty sum.
  Elements nothing{.dtype = dtype_, .modes = {{add_label(0), 0}}};
  for (const int label : target.output.labels()) nothing.modes.push_back({label, 0});
  dense({&nothing, 1}, target, {});
}

}  // namespace ricci::mixed
