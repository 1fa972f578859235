#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <ricci/core/error.hpp>
#include <ricci/core/refusal.hpp>

#include "evaluate.hpp"
#include "fast_function.hpp"
#include "host_openmp.hpp"
#include "tracking.hpp"
#include "verbs.hpp"

namespace ricci::python {
namespace {

constexpr const char* einsum_doc =
    R"(einsum($module, pattern, /, *operands, out=None, dtype=None, order=None, casting='safe',
       optimize='auto', alpha=1, beta=0, c=None, precision=None, memory_limit=None, device=None,
       format=None, progress=None, threads=None)
--

Contract arrays in NumPy's einsum notation: ``alpha * result + beta * c``.

The interleaved form ``einsum(a, [0, 1], b, [1, 2], [0, 2])`` takes any integers as labels. With the
pattern last, as in einops, labels are words: ``einsum(a, b, "row k, k col -> row col")``.

Parameters
----------
pattern : str
    One character for each axis, as in ``"ij,jk->ik"``: an ASCII letter or anything beyond ASCII.
*operands : array_like
    NumPy arrays, `AnyTensor` handles, or arrays with ``__dlpack__`` on the CPU or on CUDA, of any
    strides; they are not copied. Work on a GPU is queued in their library's current stream.
    Any of them may be a `ricci.sparse.SparseTensor` or a sparse array or matrix of SciPy.
out : array, optional
    Receives the result. It may overlap the operands.
dtype : dtype, optional
    The dtype to compute in; by default the promotion of the operands, `c` and `out`.
order : {'C', 'F', 'A', 'K'}, optional
    The layout of a new result. 'K' is the default: 'C', unless the result can be a view.
casting : {'no', 'equiv', 'safe', 'same_kind', 'unsafe'}
    The casts allowed to and from the compute dtype.
optimize : bool, {'auto', 'greedy', 'optimal'} or path
    How the order of contraction is found, or that order as `find_path` or `numpy.einsum_path`
    gives it. False contracts from left to right, on the same kernels.
alpha, beta : number
    Factors that the compute dtype can hold. With ``beta=0``, `c` is never read.
c : array_like, optional
    The addend, of the result's shape; by default the old contents of `out`.
precision : {'full', 'tf32', 'bfloat16', 'float64'}, optional
    'float64' sums in double precision; 'tf32' and 'bfloat16' allow rounded float32 factors.
memory_limit : int, optional
    The most bytes beside the operands and a dense result. Labels are sliced to keep it.
device : str or list, optional
    Where to compute: 'cpu', 'cuda:N', or a list of GPUs that share the work on host arrays. By
    default where the operands are. A new result lies with the operands, wherever it is computed.
format : {'auto', 'dense', 'sparse', 'csr', 'csc', 'coo'}, optional
    The storage of a new result. By default one of rank 2 or more is sparse if all operands are,
    or if two of its labels are connected through sparse operands alone.
progress : bool or callable, optional
    Is told the share of the run that is done, and 1.0 at the end. True draws a bar on stderr.
threads : int, optional
    The thread count of this call alone; by default that of `get_num_threads`.

Returns
-------
array
    `out` if given. Otherwise a new array of the operands' kind, a `SparseTensor`, a NumPy scalar
    for rank 0, or a view if there is one operand and nothing is summed, scaled or cast.

Raises
------
Error
    For a wrong pattern, shape or setting. `out` is untouched.
TypeError
    For a dtype or a cast that is not allowed. `out` is untouched.
)";

nb::object evaluate_interleaved(Objects arguments, Settings& settings) {
  const nb::object spelled =
      nb::module_::import_("ricci._labels").attr("spell")(list_of(arguments));
  const nb::object pattern = spelled.attr("pattern");
  const auto operands = nb::borrow<nb::tuple>(spelled.attr("operands"));
  try {
    return evaluate({text_of(pattern)}, items_of(operands), settings, nullptr);
  } catch (const DTypeError&) {
    throw;
  } catch (const Error& error) {
    throw Error(error.what() + std::string(text_of(spelled.attr("legend")())));
  }
}

/// The planner refuses a count that is too large.
int read_threads(nb::handle value) {
  if (value.is_none()) return 0;
  const Py_ssize_t count = read_integer("threads", value);
  if (count < 1 || !std::in_range<int>(count)) refuse<Error>("threads", "a count from 1", value);
  return static_cast<int>(count);
}

nb::object einsum(const Arguments& arguments) {
  if (is_tracked(arguments)) return call_tracked("einsum", arguments);
  Settings settings;
  on_behalf_of("einsum", [&] {
    for (std::size_t i = 0; i < arguments.names.size(); ++i) {
      const std::string_view name = text_of(arguments.names[i]);
      if (name == "threads") {
        settings.options.context.threads = read_threads(arguments.values[i]);
      } else if (name == "_executor") {
        settings.options.context.executor = read_executor(arguments.values[i]);
      } else {
        read_setting(name, arguments.values[i], settings);
      }
    }
  });
  const Objects given = arguments.positional;
  if (!given.empty() && PyUnicode_Check(given.front())) {
    return evaluate({text_of(given.front())}, given.subspan(1), settings, nullptr);
  }
  if (!given.empty() && PyUnicode_Check(given.back())) {
    return evaluate({text_of(given.back()), Verb::word_einsum}, given.first(given.size() - 1),
                    settings, nullptr);
  }
  return evaluate_interleaved(given, settings);
}

}  // namespace

void bind_einsum(nb::module_& module) { define_fast<einsum>(module, "einsum", einsum_doc); }

}  // namespace ricci::python
