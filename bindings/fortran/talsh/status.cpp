#include "talsh/status.hpp"

#include <cstdio>
#include <new>

#include <ricci/core/error.hpp>

#include "failure.hpp"

namespace ricci::talsh {

Status report(const char* procedure) noexcept {
  const auto reported = [&](Status status, const std::exception& error) {
    std::fprintf(stderr, "Error in %s: %s\n", procedure, error.what());
    return status;
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    return reported(refusal.status(), refusal);
  } catch (const fortran::Failure& error) {
    // Not TRY_LATER: Ricci has waited for what memory other tasks could free.
    if (error.status() == RICCI_ERROR_MEMORY) return reported(device_unable, error);
    return reported(error.status() <= RICCI_ERROR_DTYPE ? invalid_args : failure, error);
  } catch (const Error& error) {
    return reported(invalid_args, error);
  } catch (const std::bad_alloc& error) {
    return reported(device_unable, error);
  } catch (const std::exception& error) {
    return reported(failure, error);
  }
}

}  // namespace ricci::talsh
