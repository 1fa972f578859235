#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>
#include <system_error>

#include <ricci/core/error.hpp>

#include "arguments/dispatch.hpp"
#include "signals.hpp"
#include "values.hpp"

namespace {

int report(const char* message, int status) {
  std::fprintf(stderr, "ricci: %s\n", message);
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  namespace cli = ricci::cli;
  constexpr int failed_job = 1;
  constexpr int wrong_usage = 2;
  try {
    cli::report_bus_errors(failed_job);
    cli::report_stop_signals();
    cli::dispatch({argv + 1, argv + argc});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return 0;
  } catch (const cli::UsageError& error) {
    return report(error.what(), wrong_usage);
  } catch (const ricci::Interrupted& error) {
    report(error.what(), failed_job);
    cli::end_by_deferred_signal();
    return failed_job;
  } catch (const std::bad_alloc&) {
    return report("out of memory", failed_job);
  } catch (const std::exception& error) {
    return report(error.what(), failed_job);
  }
}
