#include <fmt/format.h>

#include <ricci/sparse/algebra.hpp>

#include "core/overlap.hpp"
#include "sparse/calls/call.hpp"
#include "sparse/sparse_product.hpp"

namespace ricci::sparse {
namespace {

/// Throws `Error` unless the sparse operands are matrices and the inner extents agree.
SmallVector<Index> product_extents(const Operand& a, const Operand& b) {
  const std::span<const Index> left = a.layout.extents;
  const std::span<const Index> right = b.layout.extents;
  for (const Operand* operand : {&a, &b}) {
    const std::size_t rank = operand->layout.extents.size();
    if (rank == 2 || (rank == 1 && operand->sparse == nullptr)) continue;
    throw Error(
        fmt::format("it takes matrices and dense vectors, but the shapes are {} and {}; "
                    "einsum takes any rank",
                    format_tuple(left), format_tuple(right)));
  }
  if (left.back() != right.front()) {
    throw Error(fmt::format(
        "the summed axis has extent {} in operand 1, shape {}, but {} in operand 2, shape {}",
        left.back(), format_tuple(left), right.front(), format_tuple(right)));
  }
  SmallVector<Index> extents;
  if (left.size() == 2) extents.push_back(left[0]);
  if (right.size() == 2) extents.push_back(right[1]);
  return extents;
}

/// A product with one dense operand. If that is on the left, all three tensors are transposed.
template <class AnyJob>
class MixedProduct {
 public:
  MixedProduct(const SparseTensor& a, const Operand& x, bool dense_first, const Options& options,
               AnyJob& job)
      : a_(a), x_(x), transposes_(dense_first), options_(options), job_(job) {
    if (options.format != Format::automatic && options.format != Format::dense) {
      throw Error("a product with a dense operand is dense; use from_dense on it, or einsum");
    }
    check_dense(x);
    static_cast<void>(a.entries());
    extents_ = dense_first ? product_extents(x, a) : product_extents(a, x);
  }

  AnyTensor make() {
    if (!options_.beta.is_zero()) throw Error("beta needs an output: use matmul_into");
    const DType dtype = compute_dtype(options_, {a_.dtype(), x_.layout.dtype});
    check_fits(options_.alpha, dtype, "alpha");
    const Device home = Placement(options_, a_, x_.residence).of_result();
    const AnyTensor result = new_dense(dtype, extents_, home, host_of(job_));
    write_as(as_result(result), dtype);
    return result;
  }

  void write(const Output& out) {
    check_dense(out.data, out.layout, "the output");
    const DType dtype = compute_dtype(options_, {a_.dtype(), x_.layout.dtype, out.layout.dtype});
    check_output(out, extents_, dtype, options_);
    check_fits(options_.alpha, dtype, "alpha");
    check_fits(options_.beta, dtype, "beta");
    write_as(out, dtype);
  }

 private:
  void write_as(const Output& out, DType dtype) {
    Hold hold(device_of(job_), {&x_, 1}, {&out, 1}, job_.context(),
              options_.beta.is_zero() ? Old::overwritten : Old::read);
    write_held(hold.outputs()[0], hold.inputs()[0], dtype);
    hold.finish();
  }

  void write_held(const Output& out, const Operand& x, DType dtype) {
    const Strided<void*> y = as_matrix(out.data, out.layout);
    if (dtype == y.dtype && !overlaps(out, a_) &&
        !overlap(out.data, out.layout, x.data, x.layout)) {
      return run(y, x);
    }
    const Storage between = job_.allocate(contiguous_bytes(dtype, extents_), 1);
    const Strided<void*> sums = as_matrix(between.get(), contiguous_layout(dtype, extents_));
    const auto copy = [&](const Strided<void*>& from, const Strided<void*>& to) {
      copy_matrix({from.data, from.dtype, from.row_stride, from.column_stride}, to,
                  a_.extent(transposes_ ? 1 : 0), columns(), false, job_);
    };
    if (!options_.beta.is_zero()) copy(y, sums);
    run(sums, x);
    copy(sums, y);
  }

  Index columns() const { return extents_.size() == 1 ? 1 : extents_[transposes_ ? 0 : 1]; }

  template <class Pointer>
  Strided<Pointer> as_matrix(Pointer data, const Layout& layout) const {
    const AxisValues& strides = layout.byte_strides;
    if (strides.size() == 1) return {data, layout.dtype, strides[0], 0};
    return {data, layout.dtype, strides[transposes_ ? 1 : 0], strides[transposes_ ? 0 : 1]};
  }

  void run(const Strided<void*>& y, const Operand& x) {
    multiply_dense({.a = &a_,
                    .x = as_matrix(x.data, x.layout),
                    .y = y,
                    .columns = columns(),
                    .transpose_a = transposes_,
                    .conjugate_x = x.conjugate,
                    .alpha = options_.alpha,
                    .beta = options_.beta},
                   job_);
  }

  const SparseTensor& a_;
  const Operand& x_;
  bool transposes_;
  const Options& options_;
  AnyJob& job_;
  SmallVector<Index> extents_;
};

/// The options without the factors, which a job refuses.
Options without_factors(Options options) {
  options.alpha = 1;
  options.beta = 0;
  return options;
}

AnyTensor new_product(const SparseTensor& a, const Operand& x, bool dense_first,
                      const Options& options) {
  return public_call(
      "matmul", without_factors(options), Placement(options, a, x.residence).device(),
      [&](auto& job) { return MixedProduct(a, x, dense_first, options, job).make(); });
}

void write_product(const Output& out, const SparseTensor& a, const Operand& x, bool dense_first,
                   const Options& options) {
  const Device device = Placement(options, out.residence, a, x.residence).device();
  public_call("matmul_into", without_factors(options), device,
              [&](auto& job) { MixedProduct(a, x, dense_first, options, job).write(out); });
}

}  // namespace

SparseTensor matmul(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  return public_call("matmul", options, Placement(options, a, b).device(), [&](auto& job) {
    product_extents(a, b);
    return multiply_sparse(a, b, compute_dtype(options, {a.dtype(), b.dtype()}), options.format,
                           job);
  });
}

AnyTensor matmul(const SparseTensor& a, const DenseOperand& b, const Options& options) {
  return new_product(a, b, false, options);
}

AnyTensor matmul(const DenseOperand& a, const SparseTensor& b, const Options& options) {
  return new_product(b, a, true, options);
}

void matmul_into(const DenseOutput& out, const SparseTensor& a, const DenseOperand& b,
                 const Options& options) {
  write_product(out, a, b, false, options);
}

void matmul_into(const DenseOutput& out, const DenseOperand& a, const SparseTensor& b,
                 const Options& options) {
  write_product(out, b, a, true, options);
}

struct Product::Shared {
  SharedPattern a;
  SharedPattern b;
  PreparedProduct prepared;
  Format format;
  /// The operands that were on a GPU. Later ones that share their patterns need not be compared.
  std::array<SparseTensor, 2> resident;
};

Product::Product(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  shared_ = on_behalf_of("Product", [&] {
    Job job(options);
    product_extents(a, b);
    const SharedPattern left = owned(a.pattern(), job);
    const SharedPattern right = a.pattern() == b.pattern() ? left : owned(b.pattern(), job);
    const auto kept = [](const SparseTensor& x) {
      return x.device().is_cpu() ? SparseTensor() : x;
    };
    return std::make_shared<Shared>(Shared{
        left, right, {left, right, options.format, job}, options.format, {kept(a), kept(b)}});
  });
}

SparseTensor Product::operator()(const SparseTensor& a, const SparseTensor& b,
                                 const Options& options) const {
  const Shared& held = shared();
  return public_call("Product", options, Placement(options, a, b).device(), [&](auto& job) {
    const auto check = [&](int number, const SparseTensor& given, const SparsePattern& expected) {
      if (share_gpu_pattern(given, held.resident[number - 1]) ||
          equal_patterns(*given.pattern(), expected, host_of(job))) {
        return;
      }
      throw Error(
          fmt::format("operand {} has another pattern or format than it was made for: shape {} "
                      "with {} entries, where that had shape {} with {}",
                      number, format_tuple(given.extents()), given.entries(),
                      format_tuple(expected.extents), expected.entries));
    };
    check(1, a, *held.a);
    check(2, b, *held.b);
    const DType dtype = compute_dtype(options, {a.dtype(), b.dtype()});
    if constexpr (std::is_same_v<decltype(job), Job&>) {
      return delivered(held.prepared.run(convert(a, dtype, job), convert(b, dtype, job), job),
                       options, job);
    } else {
      return delivered(multiply_sparse(a, b, dtype, held.format, job), options, job);
    }
  });
}

Index Product::entries() const { return shared().prepared.entries(); }

const Product::Shared& Product::shared() const {
  if (shared_ == nullptr) throw Error("Product: it has been moved from");
  return *shared_;
}

}  // namespace ricci::sparse
