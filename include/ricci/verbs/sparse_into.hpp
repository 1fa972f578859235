#pragma once

// `einsum_into` and `contract_into` with a `SparseTensor` as the output. It keeps its shape, its
// dtype and its format, and takes the result's entries in place of its own. With beta, its old
// entries are C. It may be an operand too, and a refused call leaves it untouched.

#include <string_view>

#include <ricci/notation/text.hpp>
#include <ricci/sparse/sparse_tensor.hpp>
#include <ricci/verbs/forms.hpp>
#include <ricci/verbs/patterned.hpp>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define RICCI_SPARSE_INTO(name)                                                                \
  template <notation::Text Pattern, class... Args>                                             \
    requires detail::Arguments<Args...>                                                        \
  void name##_into(const Options& options, SparseTensor& output, const Args&... arguments) {   \
    detail::Patterned<Verb::name>::write<Pattern>(options, output, arguments...);              \
  }                                                                                            \
  template <notation::Text Pattern, class... Args>                                             \
    requires detail::Arguments<Args...>                                                        \
  void name##_into(SparseTensor& output, const Args&... arguments) {                           \
    ricci::name##_into<Pattern>(detail::default_options(), output, arguments...);              \
  }                                                                                            \
  template <class... Args>                                                                     \
    requires detail::Arguments<Args...>                                                        \
  void name##_into(const Options& options, std::string_view pattern, SparseTensor& output,     \
                   const Args&... arguments) {                                                 \
    detail::Patterned<Verb::name>::write_any(options, pattern, output, arguments...);          \
  }                                                                                            \
  template <class... Args>                                                                     \
    requires detail::Arguments<Args...>                                                        \
  void name##_into(std::string_view pattern, SparseTensor& output, const Args&... arguments) { \
    ricci::name##_into(detail::default_options(), pattern, output, arguments...);              \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace ricci {

RICCI_SPARSE_INTO(einsum)
RICCI_SPARSE_INTO(contract)

}  // namespace ricci

#undef RICCI_SPARSE_INTO
