#include "cpu/map/map_nest.hpp"

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include <ricci/core/operators.hpp>

#include "plan/element_path.hpp"
#include "plan/loops.hpp"

namespace ricci::cpu {
namespace {

/// A loop with a stride for each tensor.
struct WideLoop {
  Index extent = 1;
  bool summed = false;
  std::array<Index, max_map_operands + 2> stride{};
};

using WideLoops = SmallVector<WideLoop, 24>;

bool is_complex(DType dtype) { return kind_of(dtype) == Kind::complex; }

MapTensor tensor_of(const ElementPath& path) {
  return {.dtype = path.dtype,
          .via = path.via,
          .conjugate = path.conjugate,
          .unary = path.unary,
          .strides = {}};
}

MapTensor input_of(Access access, const Step& step) {
  if (step.reducer != Reducer::norm2) return tensor_of(input_path_of(access, step));
  // Squares need no magnitudes, and the parts of complex numbers are taken one by one.
  access.dtype = real_dtype(access.dtype);
  return tensor_of(path_of(access, step, false));
}

WideLoops loops_of(const Step& step, bool reads) {
  const std::size_t inputs = step.inputs.size();
  WideLoops loops;
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.extents[label] < 2 || (step.summed[label] && !reads)) continue;
    WideLoop loop{step.extents[label], step.summed[label]};
    for (std::size_t i = 0; reads && i < inputs; ++i)
      loop.stride[i] = step.inputs[i].strides[label];
    loop.stride[inputs] = step.output.strides[label];
    loop.stride[inputs + 1] = (step.addend ? *step.addend : step.output).strides[label];
    loops.push_back(loop);
  }
  // The 2-norm of complex numbers is that of their parts.
  if (const DType dtype = step.inputs[0].dtype;
      reads && step.reducer == Reducer::norm2 && is_complex(dtype)) {
    loops.push_back({2, true, {size_of(dtype) / 2}});
  }
  return loops;
}

/// Turns the loops forwards for one tensor, sorts them as it lies in memory, and merges them.
void follow(WideLoops& loops, std::size_t lead, std::span<MapTensor> tensors) {
  for (WideLoop& loop : loops) {
    if (loop.stride[lead] >= 0) continue;
    for (std::size_t t = 0; t < tensors.size(); ++t) {
      tensors[t].origin += (loop.extent - 1) * loop.stride[t];
      loop.stride[t] = -loop.stride[t];
    }
  }
  std::ranges::sort(loops, {}, [&](const WideLoop& loop) {
    return std::tuple(loop.stride[lead] == 0, loop.stride[lead],
                      std::abs(loop.stride[tensors.size() - 2]), loop.stride, loop.extent);
  });
  std::size_t kept = 0;
  for (const WideLoop& loop : loops) {
    if (kept > 0 && can_merge(loops[kept - 1], loop)) {
      loops[kept - 1].extent *= loop.extent;
    } else {
      loops[kept++] = loop;
    }
  }
  loops.resize(kept);
}

std::size_t largest_input(const WideLoops& loops, std::span<const MapTensor> inputs) {
  SmallVector<double> bytes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    bytes.push_back(static_cast<double>(size_of(inputs[i].dtype)));
    for (const WideLoop& loop : loops) {
      if (loop.stride[i] != 0) bytes[i] *= static_cast<double>(loop.extent);
    }
  }
  return std::ranges::max_element(bytes) - bytes.begin();
}

}  // namespace

MapNest::MapNest(const Step& step)
    : lane(partial_dtype(step.dtype, step.precision)),
      reducer(step.reducer),
      join(step.join),
      has_addend(step.addend.has_value()) {
  for (const Access& input : step.inputs) tensors.push_back(input_of(input, step));
  tensors.push_back(tensor_of(path_of(step.output, step, true)));
  tensors.push_back(tensor_of(path_of(step.addend ? *step.addend : step.output, step, false)));
  if (std::ranges::count(step.extents, 0) > 0) terms = 0;
  for (std::size_t label = 0; label < step.extents.size(); ++label) {
    if (step.summed[label]) terms *= step.extents[label];
  }

  WideLoops loops = loops_of(step, terms > 0);
  const bool reduces = terms == 0 || std::ranges::any_of(loops, &WideLoop::summed);
  follow(loops, reduces ? largest_input(loops, inputs()) : inputs().size(), tensors);
  for (const WideLoop& loop : loops) {
    const auto l = static_cast<int>(extents.size());
    extents.push_back(loop.extent);
    for (std::size_t t = 0; t < tensors.size(); ++t) tensors[t].strides.push_back(loop.stride[t]);
    const bool moves = std::ranges::any_of(inputs(), [&](auto& in) { return in.strides[l] != 0; });
    if (reduces && !loop.summed && !moves) {
      repeated.push_back(l);
    } else {
      computed.push_back(l);
      (loop.summed ? summed : kept).push_back(l);
    }
  }
  written = repeated.empty() ? kept : with_roles(results()).order_of(X);
}

Nest MapNest::with_roles(std::span<const MapTensor> roles) const {
  Nest nest;
  nest.lane = lane;
  for (std::size_t l = 0; l < extents.size(); ++l) {
    Loop loop{.extent = extents[l]};
    for (std::size_t role = 0; role < roles.size(); ++role)
      loop.stride[role] = roles[role].strides[l];
    nest.loops.push_back(loop);
  }
  return nest;
}

double MapNest::bytes(const MapTensor& tensor) const {
  return with_roles({&tensor, 1}).elements(X) * static_cast<double>(size_of(tensor.dtype));
}

}  // namespace ricci::cpu
