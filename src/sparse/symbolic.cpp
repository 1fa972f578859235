#include "sparse/symbolic.hpp"

#include <numeric>

#include "core/memory.hpp"
#include "sparse/kernels/kernels.hpp"
#include "sparse/tuples.hpp"

namespace ricci::sparse {
namespace {

constexpr double term_cycles = 4;
/// A row costs as much as this many terms.
constexpr Index row_terms = 4;
/// Packing B's rows as bit masks pays if each is used this often, and shrinks to this share.
constexpr Index packing_reuse = 4;
constexpr double packing_share = 0.6;

template <class I>
class Analysis {
 public:
  Analysis(const SparsePattern& a, const SparsePattern& b, Job& job)
      : a_(a), b_(b), job_(job), kernels_(column_kernels(job.machine().isa, a.wide)) {}

  Symbolic run(Index value_bytes) {
    count_terms();
    const auto entry_bytes = static_cast<double>(value_bytes + Index{sizeof(I)});
    if (!job_.has_room(entry_bytes * static_cast<double>(result_.terms[a_.count]))) {
      job_.check_room(entry_bytes * least_entries());
    }
    plan_tasks();
    if (result_.has_heavy_rows) prepare_sets();

    lengths_ = job_.allocate<I>(a_.count);
    std::vector<Index> starts(result_.tasks.size());
    job_.run(task_count(), workers_,
             [&](Index task, int worker) { starts.data()[task + 1] = count_task(task, worker); });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    job_.check_room(entry_bytes * static_cast<double>(starts.back()));
    if (sizeof(I) == 4 && job_.needs_wide(starts.back())) return {};

    const NewPattern made(Format::csr, std::array{a_.count, b_.width}, starts.back(),
                          sizeof(I) == 8, job_);
    made.offsets<I>()[a_.count] = static_cast<I>(starts.back());
    job_.run(task_count(), workers_,
             [&](Index task, int worker) { list_task(task, worker, starts.data()[task], made); });
    result_.pattern = made.finish();
    return std::move(result_);
  }

 private:
  Index task_count() const { return std::ssize(result_.tasks) - 1; }

  void count_terms() {
    result_.terms = job_.allocate<Index>(a_.count + 1);
    Index* terms = result_.terms.get();
    const double cycles = 2 * static_cast<double>(a_.entries + a_.count);
    const Index parts = job_.chunks(cycles);
    const auto cut = [&](Index part) { return cut_rows(a_.offsets, a_.count, 1, part, parts); };
    std::vector<Index> totals(static_cast<std::size_t>(parts + 1));
    job_.run(parts, job_.workers(cycles), [&](Index part, int /*worker*/) {
      totals.data()[part + 1] = count_terms(a_, b_, cut(part), cut(part + 1), terms);
    });
    std::partial_sum(totals.begin(), totals.end(), totals.begin());
    job_.run(parts, job_.workers(static_cast<double>(a_.count)), [&](Index part, int /*worker*/) {
      const Index base = totals.data()[part];
      for (Index row = cut(part), end = cut(part + 1); row < end; ++row) terms[row] += base;
    });
    terms[a_.count] = totals.back();
  }

  /// Counts from 0 at `row`. The sum runs over entries, so that no loop has a row's length.
  static Index count_terms(const Rows<I> a, const Rows<I> b, Index row, Index last, Index* terms) {
    constexpr Index piece = 1024;
    Index before[piece];
    Index total = 0;
    for (Index begin = a.offsets[row], end = a.offsets[last]; begin < end; begin += piece) {
      const Index length = std::min(piece, end - begin);
      for (Index i = 0; i < length; ++i) {
        before[i] = total;
        total += b.length(a.indices[begin + i]);
      }
      for (; a.offsets[row] < begin + length; ++row) terms[row] = before[a.offsets[row] - begin];
    }
    std::fill(terms + row, terms + last, total);
    return total;
  }

  /// A row of the product is as long as any row of B in it.
  double least_entries() const {
    double total = 0;
    for (Index row = 0; row < a_.count; ++row) {
      Index longest = 0;
      for (Index i = a_.offsets[row]; i < a_.offsets[row + 1]; ++i) {
        longest = std::max(longest, b_.length(a_.indices[i]));
      }
      total += static_cast<double>(longest);
    }
    return total;
  }

  void plan_tasks() {
    const Index* terms = result_.terms.get();
    position_bits_ = std::clamp(32 - bits_for(b_.width), 0, bits_for(most_sorted_keys));
    const Index most = position_bits_ == 0 ? 0 : Index{1} << position_bits_;
    result_.light_terms = most;
    result_.cycles = term_cycles * static_cast<double>(terms[a_.count] + (row_terms * a_.count));
    workers_ = job_.workers(result_.cycles);
    const Index count = job_.chunks(result_.cycles);
    result_.tasks.resize(static_cast<std::size_t>(count + 1));
    Symbolic::Task* tasks = result_.tasks.data();
    job_.run(count, job_.workers(static_cast<double>(a_.count)), [&](Index task, int /*worker*/) {
      const Index end = cut_rows(terms, a_.count, row_terms, task + 1, count);
      Index light = 0;
      for (Index row = cut_rows(terms, a_.count, row_terms, task, count); row < end; ++row) {
        const Index own = terms[row + 1] - terms[row];
        light += own <= most ? own : 0;
      }
      tasks[task + 1] = {end, light};
    });
    heavy_terms_ = terms[a_.count];
    for (Index task = 0; task < count; ++task) {
      heavy_terms_ -= tasks[task + 1].code;
      tasks[task + 1].code += tasks[task].code + most_sorted_keys;
    }
    result_.has_heavy_rows = heavy_terms_ > 0;
    result_.codes = job_.allocate<std::int8_t>(tasks[count].code);
    staged_ = job_.allocate<std::uint32_t>(tasks[count].code);
  }

  /// The share of B's indices that lie in another word of a bitmap than the one before, by sample.
  double word_changes() const {
    constexpr Index samples = 256;
    if (b_.entries < 2) return 1;
    Index changes = 0;
    for (Index i = 0; i < samples; ++i) {
      const I* pair = b_.indices + Job::share(b_.entries - 1, i, samples) % (b_.entries - 1);
      changes += pair[0] / word_bits != pair[1] / word_bits ? 1 : 0;
    }
    return static_cast<double>(changes) / samples;
  }

  void prepare_sets() {
    set_words_ = static_cast<Index>(round_up(ColumnSet::words_for(b_.width), Allocator::alignment));
    sets_ = job_.allocate<std::uint64_t>(set_words_ * workers_);
    touched_ = job_.allocate<std::uint32_t>(set_words_ * workers_);
    std::fill_n(sets_.get(), set_words_ * workers_, 0);
    if (heavy_terms_ < packing_reuse * (b_.entries + b_.count) || word_changes() > packing_share)
      return;

    masks_ = job_.allocate<Mask>(b_.entries);
    spans_ = job_.allocate<I>(2 * b_.count);
    const double cycles = 2 * static_cast<double>(b_.entries + b_.count);
    const Index parts = job_.chunks(cycles);
    job_.run(parts, job_.workers(cycles), [&](Index part, int /*worker*/) {
      pack_rows(b_, cut_rows(b_.offsets, b_.count, 1, part, parts),
                cut_rows(b_.offsets, b_.count, 1, part + 1, parts), masks_.get(), spans_.get());
    });
  }

  static void pack_rows(const Rows<I> b, Index row, Index last, Mask* masks, I* spans) {
    for (Index at = b.offsets[row] - 1; row < last; ++row) {
      spans[2 * row] = static_cast<I>(at + 1);
      std::uint64_t word = ~std::uint64_t{0};
      std::uint64_t bits = 0;
      for (Index i = b.offsets[row], end = b.offsets[row + 1]; i < end; ++i) {
        const auto column = static_cast<std::uint64_t>(b.indices[i]);
        const std::uint64_t fresh = column / word_bits != word ? 1 : 0;
        word = column / word_bits;
        bits = (bits & (fresh - 1)) | (std::uint64_t{1} << (column % word_bits));
        masks[at += static_cast<Index>(fresh)] = {bits, word};
      }
      spans[(2 * row) + 1] = static_cast<I>(at + 1);
    }
  }

  SetCall set_call(Index row, int worker) const {
    return {.picks = a_.indices + a_.offsets[row],
            .count = a_.length(row),
            .readable = a_.entries - a_.offsets[row],
            .offsets = b_.offsets,
            .indices = b_.indices,
            .spans = spans_.get(),
            .masks = masks_.get(),
            .set = {&sets_[worker * set_words_], &touched_[worker * set_words_], b_.width}};
  }

  /// As the rows of one node do in a finite-element matrix.
  bool repeats_previous(Index row, Index task) const {
    const I* picks = a_.indices + a_.offsets[row];
    const Index length = a_.length(row);
    return row > result_.tasks.data()[task].row && a_.length(row - 1) == length &&
           picks[0] == picks[-length] && std::equal(picks, picks + length, picks - length);
  }

  Index count_task(Index task, int worker) {
    std::uint32_t columns[Symbolic::run_terms + most_sorted_keys] = {};
    Index code = result_.tasks.data()[task].code;
    std::uint32_t* staged = &staged_[code];
    Index total = 0;
    result_.walk(
        task,
        [&](Index first, Index last) {
          list_terms<8>(a_, b_, first, last, b_.indices, columns, [](Index /*entry*/) {
            return [](I column) { return static_cast<std::uint32_t>(column); };
          });
          const Index found =
              kernels_.sort({columns, &result_.terms[first], last - first, position_bits_, staged,
                             &result_.codes[code], &lengths_[first], sizeof(I) == 8});
          staged += found;
          total += found;
          code += result_.terms[last] - result_.terms[first];
        },
        [&](Index row) {
          total += lengths_[row] = repeats_previous(row, task)
                                       ? lengths_[row - 1]
                                       : static_cast<I>(kernels_.count(set_call(row, worker)));
        });
    return total;
  }

  void list_task(Index task, int worker, Index entry, const NewPattern& made) {
    I* offsets = made.offsets<I>();
    I* indices = made.indices<I>();
    const I* lengths = lengths_.get();
    const std::uint32_t* staged = &staged_[result_.tasks.data()[task].code];
    result_.walk(
        task,
        [&](Index first, Index last) {
          Index end = entry;
          for (Index row = first; row < last; end += lengths[row++])
            offsets[row] = static_cast<I>(end);
          std::copy_n(staged, end - entry, indices + entry);
          staged += end - entry;
          entry = end;
        },
        [&](Index row) {
          offsets[row] = static_cast<I>(entry);
          if (repeats_previous(row, task)) {
            std::copy_n(indices + entry - lengths[row], lengths[row], indices + entry);
          } else {
            kernels_.list(set_call(row, worker), indices + entry, lengths[row]);
          }
          entry += lengths[row];
        });
  }

  Rows<I> a_;
  Rows<I> b_;
  Job& job_;
  ColumnKernels kernels_;
  Symbolic result_;
  int workers_ = 1;
  int position_bits_ = 0;
  Index heavy_terms_ = 0;
  Array<I> lengths_;
  /// The columns of light rows, until their place is known.
  Array<std::uint32_t> staged_;
  /// A `ColumnSet` for each worker.
  Index set_words_ = 0;
  Array<std::uint64_t> sets_;
  Array<std::uint32_t> touched_;
  Array<Mask> masks_;
  Array<I> spans_;
};

}  // namespace

Symbolic analyse_product(const SparsePattern& a, const SparsePattern& b, Index value_bytes,
                         Job& job) {
  return visit_index(a.wide, [&]<class I>(std::type_identity<I>) {
    return Analysis<I>(a, b, job).run(value_bytes);
  });
}

}  // namespace ricci::sparse
