#pragma once

// The forms that every verb has. For a verb `f` with a pattern, an axis or the like as its `spec`:
//
//   f<spec>(arguments...)      f_into<spec>(output, arguments...)
//   f(spec, arguments...)      f_into(spec, output, arguments...)
//
// and the same four with `Options` first. They have to be overloads, so that the options can be
// written in braces, and a macro spells them out. Each calls a static function of the verb's
// `Body`:
//
//   make<spec>(settings, arguments...)       write<spec>(settings, output, arguments...)
//   make_any(options, spec, arguments...)    write_any(options, spec, erased output, arguments...)
//
// where `settings` is `Options` or `NoOptions`.

#include <type_traits>

#include <ricci/core/options.hpp>
#include <ricci/tensor/adapter.hpp>
#include <ricci/verbs/arguments.hpp>

namespace ricci::detail {

const Options& default_options();

/// The settings of a call that was given none, and so may be inlined.
struct NoOptions {
  operator const Options&() const { return default_options(); }
};

template <class Settings>
inline constexpr bool may_inline = std::is_same_v<Settings, NoOptions>;

}  // namespace ricci::detail

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define RICCI_STATIC_FORMS(name, SpecType, Body)                                              \
  template <SpecType Spec, auto... More, class... Args>                                       \
    requires detail::Arguments<Args...>                                                       \
  [[gnu::always_inline]] constexpr auto name(Args&&... arguments) {                           \
    return Body::make<Spec, More...>(detail::NoOptions(), static_cast<Args&&>(arguments)...); \
  }                                                                                           \
  template <SpecType Spec, auto... More, class... Args>                                       \
    requires detail::Arguments<Args...>                                                       \
  auto name(const Options& options, Args&&... arguments) {                                    \
    return Body::make<Spec, More...>(options, static_cast<Args&&>(arguments)...);             \
  }                                                                                           \
  template <SpecType Spec, auto... More, Writable Out, class... Args>                         \
    requires detail::Arguments<Args...>                                                       \
  [[gnu::always_inline]] constexpr auto name##_into(Out&& output, const Args&... arguments) { \
    return Body::write<Spec, More...>(detail::NoOptions(), output, arguments...);             \
  }                                                                                           \
  template <SpecType Spec, auto... More, Writable Out, class... Args>                         \
    requires detail::Arguments<Args...>                                                       \
  auto name##_into(const Options& options, Out&& output, const Args&... arguments) {          \
    return Body::write<Spec, More...>(options, output, arguments...);                         \
  }

#define RICCI_RUN_TIME_FORMS(name, SpecType, Body)                                             \
  template <class... Args>                                                                     \
    requires detail::Arguments<Args...>                                                        \
  auto name(const Options& options, SpecType spec, Args&&... arguments) {                      \
    return Body::make_any(options, spec, static_cast<Args&&>(arguments)...);                   \
  }                                                                                            \
  template <class... Args>                                                                     \
    requires detail::Arguments<Args...>                                                        \
  auto name(SpecType spec, Args&&... arguments) {                                              \
    return Body::make_any(detail::default_options(), spec, static_cast<Args&&>(arguments)...); \
  }                                                                                            \
  template <Writable Out, class... Args>                                                       \
    requires detail::Arguments<Args...>                                                        \
  auto name##_into(const Options& options, SpecType spec, Out&& output,                        \
                   const Args&... arguments) {                                                 \
    return Body::write_any(options, spec, ricci::as_output(output), arguments...);             \
  }                                                                                            \
  template <Writable Out, class... Args>                                                       \
    requires detail::Arguments<Args...>                                                        \
  auto name##_into(SpecType spec, Out&& output, const Args&... arguments) {                    \
    return Body::write_any(detail::default_options(), spec, ricci::as_output(output),          \
                           arguments...);                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)
