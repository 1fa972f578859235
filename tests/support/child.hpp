#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace ricci::test {

/// Runs `body` in a forked child. Returns what it returns, or minus the signal that ends the child:
/// `SIGABRT` if it throws, and `SIGALRM` if it hangs.
template <class Body>
int status_of_child(const Body& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit([&]() noexcept { return body(); }());
  }
  int status = 0;
  if (child == -1 || waitpid(child, &status, 0) != child) {
    throw std::system_error(errno, std::generic_category(), "fork");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

}  // namespace ricci::test
