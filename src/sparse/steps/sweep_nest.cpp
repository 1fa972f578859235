#include "sparse/steps/sweep_nest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/kernels/factors.hpp"
#include "sparse/rows.hpp"

namespace ricci::mixed {
namespace {

/// Cycles to find and to use a term's place in one tensor, and the bytes of a row for one cycle.
constexpr double place_cycles = 2;
constexpr double row_bytes_per_cycle = 12;

/// A batch of very long rows is cut to this, so that the monitor is heard.
constexpr double most_batch_cycles = 2e7;

/// Shorter fibres than this, on average, save less than their mispredicted ends cost.
constexpr Index least_fibre = 3;

/// Threads own the output in pages, so that they share no cache lines but at the edges.
constexpr int page_bits = 12;

/// The most terms of a sum that a back end can count.
constexpr double most_outer = 0x1p62;

/// Which of `owners` has the row at this offset. The multiplier is 2^32 over the golden ratio.
Index owner_of(Index offset, Index owners) {
  const std::uint32_t hash = static_cast<std::uint32_t>(offset >> page_bits) * 0x9E37'79B9U;
  return (Index{hash} * owners) >> 32;
}

/// Adds values to their places. Neighbours with the same place are summed first.
template <class T>
void add_to_places(std::byte* output, const Index* places, const T* values, Index count) {
  for (Index t = 0; t < count;) {
    const Index place = places[t];
    T sum = values[t];
    while (++t < count && places[t] == place) sum += values[t];
    cpu::write(output + place, cpu::read<T>(output + place) + sum);
  }
}

template <class T>
void add_to_one(std::byte* output, const T* values, Index count) {
  std::array<T, 4> sums = {};
  Index t = 0;
  for (; t + 4 <= count; t += 4) {
    for (int i = 0; i < 4; ++i) sums[i] += values[t + i];
  }
  for (; t < count; ++t) sums[0] += values[t];
  cpu::write(output, cpu::read<T>(output) + ((sums[0] + sums[1]) + (sums[2] + sums[3])));
}

}  // namespace

struct SweepNest::Scratch {
  std::array<std::array<Index, batch_size + prefetch_distance>, max_step_inputs + 1> offsets;
  std::array<Index, batch_size> fibre_ends;
  alignas(64) std::array<std::byte, batch_size * sizeof(std::complex<double>)> weights;
};

SweepNest::SweepNest(const Terms& terms, std::span<const Factor> factors, const Elements& output,
                     int inner, const Run& run)
    : terms_(terms), dtype_(run.dtype()), kernels_(row_kernels(run.job().machine().isa, dtype_)) {
  SmallVector<const Elements*, max_step_inputs + 1> tensors;
  Labels outer;
  for (const Factor& factor : factors) {
    tensors.push_back(&factor.values);
    for (const int label : factor.values.labels()) {
      if (label != inner && terms.find(label) == nullptr) outer = united(outer, {label});
    }
  }
  tensors.push_back(&output);

  if (inner >= 0) length_ = run.extent(inner);
  // Labels that continue the row in every tensor become a part of it.
  for (std::size_t at = 0; inner >= 0 && at < outer.size();) {
    const int label = outer[at++];
    const auto continues = [&](const Elements* tensor) {
      return tensor->stride(label) == tensor->stride(inner) * length_;
    };
    if (!std::ranges::all_of(tensors, continues)) continue;
    length_ *= run.extent(label);
    outer = without(outer, {label});
    at = 0;
  }
  if (run.volume(outer) > most_outer) {
    throw Error(fmt::format("a step has {:.3g} terms for each entry, which is too many to count",
                            run.volume(outer)));
  }
  for (const int label : outer) {
    outer_extents_.push_back(run.extent(label));
    outer_volume_ *= run.extent(label);
  }

  for (const Elements* tensor : tensors) {
    Stream stream{.data = tensor->data, .links = {}, .strides = {}};
    stream.has_row = inner >= 0 && tensor->stride(inner) != 0;
    for (const int label : outer) stream.strides.push_back(tensor->stride(label));
    double unforeseen_bytes = 0;
    for (const Column& column : terms.columns) {
      const Index stride = tensor->stride(column.label);
      if (stride == 0) continue;
      stream.links.push_back({&column, stride});
      stream.depth = std::max(stream.depth, column.depth);
      if (column.kind != Column::Kind::listed || column.depth == 0) continue;
      unforeseen_bytes +=
          static_cast<double>(column.extent) * std::abs(static_cast<double>(stride));
    }
    stream.prefetched = stream.has_row && unforeseen_bytes > run.job().machine().l2_bytes / 2;
    // An insertion, which keeps equals in their order.
    const auto rank = [](const Stream& other) { return other.has_row ? other.depth : -2; };
    streams_.push_back(stream);
    if (tensor == &output) break;
    row_factors_ += stream.has_row ? 1 : 0;
    for (std::size_t at = streams_.size() - 1; at > 0 && rank(streams_[at - 1]) < rank(stream);
         --at) {
      std::swap(streams_[at - 1], streams_[at]);
    }
  }
  spreads_ = this->output().has_row && this->output().depth > streams_[0].depth;
}

double SweepNest::cycles() const {
  const auto row_bytes = static_cast<double>(length_ * size_of(dtype_));
  const double places = place_cycles * static_cast<double>(streams_.size());
  const double each = places + (row_factors_ * row_bytes / row_bytes_per_cycle);
  return static_cast<double>(terms_.count) * (places + (static_cast<double>(outer_volume_) * each));
}

bool SweepNest::can_assign() const {
  const Stream& out = output();
  return !out.has_row && out.links.size() == 1 &&
         out.links[0].column->kind == Column::Kind::counted &&
         std::ranges::count(out.strides, 0) == 0;
}

Index SweepNest::Stream::offset(Index term) const {
  Index sum = 0;
  for (const auto [column, stride] : links) sum += stride * column->at(term);
  return sum;
}

void SweepNest::Stream::offsets(Index first, Index count, Index* out) const {
  if (links.empty()) std::fill_n(out, count, 0);
  for (const Link& link : links) {
    link.column->read(first, count, link.stride, &link != links.begin(), out);
  }
}

Index SweepNest::range_start(Index chunk, const Schedule& schedule) const {
  const Index low = sparse::Job::share(terms_.count, chunk, schedule.chunks);
  if (schedule.deal != Deal::ranges || low == 0) return low;
  const Index place = output().offset(low - 1);
  return sparse::bisect(low, terms_.count, [&](Index t) { return output().offset(t) == place; });
}

Index SweepNest::address(Index first, Index count, Index chunk, const Schedule& schedule,
                         Scratch& scratch) const {
  const std::size_t streams = streams_.size();
  for (std::size_t i = 0; i < streams; ++i) {
    streams_[i].offsets(first, count, scratch.offsets[i].data());
  }
  if (schedule.deal == Deal::owners) {
    auto& owned = scratch.fibre_ends;
    const Index all = std::exchange(count, 0);
    for (Index t = 0; t < all; ++t) {
      owned[count] = t;
      count += owner_of(scratch.offsets[streams - 1][t], schedule.chunks) == chunk ? 1 : 0;
    }
    for (std::size_t i = 0; i < streams; ++i) {
      for (Index t = 0; t < count; ++t) scratch.offsets[i][t] = scratch.offsets[i][owned[t]];
    }
  }
  for (std::size_t i = 0; i < streams; ++i) {
    std::fill_n(scratch.offsets[i].data() + count, prefetch_distance, 0);
  }
  return count;
}

void SweepNest::find_fibres(Index count, Scratch& scratch) const {
  // All rows but one stay the same along a fibre.
  const auto last = static_cast<int>(streams_.size()) - 1;
  const auto deepest = static_cast<int>(terms_.order.size()) - 1;
  std::array<Index, batch_size> changes = {};
  bool possible = true;
  for (int i = spreads_ ? 0 : 1; possible && i <= last; ++i) {
    if (i >= row_factors_ && (i < last || spreads_)) continue;
    possible = streams_[i].depth < deepest;
    const Index* offsets = scratch.offsets[i].data();
    for (Index t = 0; possible && t < count; ++t) changes[t] |= offsets[t] ^ offsets[t + 1];
  }
  changes[count - 1] = 1;
  Index fibres = 0;
  for (Index t = 0; possible && t < count; ++t) {
    scratch.fibre_ends[fibres] = t + 1;
    fibres += changes[t] != 0 ? 1 : 0;
  }
  if (possible && fibres * least_fibre <= count) return;
  std::iota(scratch.fibre_ends.data(), scratch.fibre_ends.data() + count, 1);
}

template <class T>
void SweepNest::compute(Index count, Index output_shift, const Scalar& alpha, bool assign,
                        Scratch& scratch) const {
  const auto last = static_cast<int>(streams_.size()) - 1;
  T* weights = reinterpret_cast<T*>(scratch.weights.data());
  RowBatch batch;
  batch.count = count;
  batch.length = length_;
  batch.weights = scratch.weights.data();
  batch.factor_count = row_factors_;
  batch.fibre_ends = scratch.fibre_ends.data();

  for (Index position = 0; position < outer_volume_; ++position) {
    bool weighted = !alpha.is_one();
    if (weighted || row_factors_ == last) std::fill_n(weights, count, alpha.as<T>());
    batch.prefetched_count = 0;
    for (int i = 0; i <= last; ++i) {
      Rows rows{streams_[i].data + (i == last ? output_shift : 0), scratch.offsets[i].data()};
      Index rest = position;
      for (std::size_t at = outer_extents_.size(); rest > 0; rest /= outer_extents_[at]) {
        --at;
        rows.data += rest % outer_extents_[at] * streams_[i].strides[at];
      }
      if (streams_[i].prefetched) batch.prefetched[batch.prefetched_count++] = rows;
      if (i == last) {
        batch.output = rows;
      } else if (i < row_factors_) {
        batch.factors[i] = rows;
      } else if (std::exchange(weighted, true)) {
        for (Index t = 0; t < count; ++t) {
          weights[t] = sparse::times(weights[t], cpu::read<T>(rows.data + rows.offsets[t]));
        }
      } else {
        for (Index t = 0; t < count; ++t) weights[t] = cpu::read<T>(rows.data + rows.offsets[t]);
      }
    }

    if (output().has_row) {
      (spreads_ ? kernels_.spread : kernels_.gather)(batch);
      continue;
    }
    if (row_factors_ > 0) kernels_.dots(batch);
    auto* out = const_cast<std::byte*>(batch.output.data);
    const Index* places = batch.output.offsets;
    if (assign) {
      for (Index t = 0; t < count; ++t) cpu::write(out + places[t], weights[t]);
    } else if (output().links.empty()) {
      add_to_one(out, weights, count);
    } else {
      add_to_places(out, places, weights, count);
    }
  }
}

void SweepNest::run(const Schedule& schedule, const Scalar& alpha, sparse::Job& job) const {
  const auto compute_batch = sparse::visit_value(
      dtype_, []<class T>(std::type_identity<T>) { return &SweepNest::compute<T>; });
  const bool reads_all = schedule.deal == Deal::owners;
  // With no more chunks than threads, each is long, and has to answer the monitor itself.
  const bool long_chunks = schedule.chunks <= schedule.workers;
  Progress& progress = job.progress();
  const double affordable = most_batch_cycles * static_cast<double>(terms_.count) / cycles();
  const auto batch = static_cast<Index>(std::clamp<double>(affordable, 1, batch_size));
  job.run(schedule.chunks, schedule.workers, [&](Index chunk, int worker) {
    Scratch scratch;
    const Index begin = reads_all ? 0 : range_start(chunk, schedule);
    const Index end = reads_all ? terms_.count : range_start(chunk + 1, schedule);
    for (Index first = begin; first < end && !progress.cancelled(); first += batch) {
      const Index count = address(first, std::min(batch, end - first), chunk, schedule, scratch);
      if (count == 0) continue;
      if (output().has_row) find_fibres(count, scratch);
      (this->*compute_batch)(count, chunk * schedule.part_stride, alpha, schedule.assign, scratch);
      if (worker != 0) continue;
      const auto done = static_cast<double>(first - begin) / static_cast<double>(end - begin);
      progress.report(long_chunks ? done : 0);
    }
  });
}

}  // namespace ricci::mixed
