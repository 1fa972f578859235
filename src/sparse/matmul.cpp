#include <fmt/format.h>

#include <ricci/sparse/algebra.hpp>

#include "core/overlap.hpp"
#include "sparse/call.hpp"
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
class MixedProduct {
 public:
  MixedProduct(const SparseTensor& a, const Operand& x, bool dense_first, const Options& options)
      : a_(a), x_(x), transposes_(dense_first), options_(options), job_(plain(options)) {
    check_dense(x);
    static_cast<void>(a.pattern());
    extents_ = dense_first ? product_extents(x, a) : product_extents(a, x);
  }

  AnyTensor make() {
    if (!options_.beta.is_zero()) throw Error("beta needs an output: use matmul_into");
    const DType dtype = compute_dtype(options_, {a_.dtype(), x_.layout.dtype});
    check_fits(options_.alpha, dtype, "alpha");
    AnyTensor result = new_dense(dtype, extents_, job_);
    const Output out = result;
    run(as_matrix(out.data, out.layout));
    return result;
  }

  void write(const Output& out) {
    check_dense(out.data, out.layout, "the output");
    const DType dtype = compute_dtype(options_, {a_.dtype(), x_.layout.dtype, out.layout.dtype});
    check_output(out, extents_, dtype, options_);
    check_fits(options_.alpha, dtype, "alpha");
    check_fits(options_.beta, dtype, "beta");
    const Strided<void*> y = as_matrix(out.data, out.layout);
    if (dtype == y.dtype && !overlaps(out, a_) &&
        !overlap(out.data, out.layout, x_.data, x_.layout)) {
      return run(y);
    }
    AnyTensor between = new_dense(dtype, extents_, job_);
    const Output room = between;
    const Strided<void*> sums = as_matrix(room.data, room.layout);
    const auto copy = [&](const Strided<void*>& from, const Strided<void*>& to) {
      copy_matrix({from.data, from.dtype, from.row_stride, from.column_stride}, to,
                  a_.extent(transposes_ ? 1 : 0), columns(), false, job_);
    };
    if (!options_.beta.is_zero()) copy(y, sums);
    run(sums);
    copy(sums, y);
  }

 private:
  static Options plain(const Options& options) {
    Options rest = options;
    rest.alpha = 1;
    rest.beta = 0;
    if (rest.format == Format::automatic || rest.format == Format::dense) return rest;
    throw Error("a product with a dense operand is dense; use from_dense on it, or einsum");
  }

  Index columns() const { return extents_.size() == 1 ? 1 : extents_[transposes_ ? 0 : 1]; }

  template <class Pointer>
  Strided<Pointer> as_matrix(Pointer data, const Layout& layout) const {
    const AxisValues& strides = layout.byte_strides;
    if (strides.size() == 1) return {data, layout.dtype, strides[0], 0};
    return {data, layout.dtype, strides[transposes_ ? 1 : 0], strides[transposes_ ? 0 : 1]};
  }

  void run(const Strided<void*>& y) {
    multiply_dense({.a = &a_,
                    .x = as_matrix(x_.data, x_.layout),
                    .y = y,
                    .columns = columns(),
                    .transpose_a = transposes_,
                    .conjugate_x = x_.conjugate,
                    .alpha = options_.alpha,
                    .beta = options_.beta},
                   job_);
  }

  const SparseTensor& a_;
  const Operand& x_;
  bool transposes_;
  const Options& options_;
  Job job_;
  SmallVector<Index> extents_;
};

}  // namespace

SparseTensor matmul(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  return public_call("matmul", options, [&](Job& job) {
    product_extents(a, b);
    return multiply_sparse(a, b, compute_dtype(options, {a.dtype(), b.dtype()}), options.format,
                           job);
  });
}

AnyTensor matmul(const SparseTensor& a, const DenseOperand& b, const Options& options) {
  return on_behalf_of("matmul", [&] { return MixedProduct(a, b, false, options).make(); });
}

AnyTensor matmul(const DenseOperand& a, const SparseTensor& b, const Options& options) {
  return on_behalf_of("matmul", [&] { return MixedProduct(b, a, true, options).make(); });
}

void matmul_into(const DenseOutput& out, const SparseTensor& a, const DenseOperand& b,
                 const Options& options) {
  on_behalf_of("matmul_into", [&] { MixedProduct(a, b, false, options).write(out); });
}

void matmul_into(const DenseOutput& out, const DenseOperand& a, const SparseTensor& b,
                 const Options& options) {
  on_behalf_of("matmul_into", [&] { MixedProduct(b, a, true, options).write(out); });
}

struct Product::Shared {
  SharedPattern a;
  SharedPattern b;
  PreparedProduct prepared;
};

Product::Product(const SparseTensor& a, const SparseTensor& b, const Options& options) {
  shared_ = public_call("Product", options, [&](Job& job) {
    product_extents(a, b);
    const SharedPattern left = owned(a.pattern(), job);
    const SharedPattern right = a.pattern() == b.pattern() ? left : owned(b.pattern(), job);
    return std::make_shared<Shared>(Shared{left, right, {left, right, options.format, job}});
  });
}

SparseTensor Product::operator()(const SparseTensor& a, const SparseTensor& b,
                                 const Options& options) const {
  const Shared& held = shared();
  return public_call("Product", options, [&](Job& job) {
    const auto check = [&](int number, const SparsePattern& given, const SparsePattern& expected) {
      if (equal_patterns(given, expected, job)) return;
      throw Error(
          fmt::format("operand {} has another pattern or format than it was made for: shape {} "
                      "with {} entries, where that had shape {} with {}",
                      number, format_tuple(given.extents), given.entries,
                      format_tuple(expected.extents), expected.entries));
    };
    check(1, *a.pattern(), *held.a);
    check(2, *b.pattern(), *held.b);
    const DType dtype = compute_dtype(options, {a.dtype(), b.dtype()});
    return delivered(held.prepared.run(convert(a, dtype, job), convert(b, dtype, job), job),
                     options, job);
  });
}

Index Product::entries() const { return shared().prepared.entries(); }

const Product::Shared& Product::shared() const {
  if (shared_ == nullptr) throw Error("Product: it has been moved from");
  return *shared_;
}

}  // namespace ricci::sparse
