#pragma once

#include <pthread.h>

#include <mutex>

namespace ricci {

/// A lock that `fork` takes first, so that a child finds it free and what it guards whole.
/// All locks of one `Owner` are the same lock. No thread may hold those of two owners at once.
template <class Owner>
class ForkSafeMutex {
 public:
  static void lock() {
    static_cast<void>(registered);  // Instantiates it, so that it is initialised at load time.
    mutex.lock();
  }
  static void unlock() { mutex.unlock(); }

 private:
  static constinit inline std::mutex mutex;
  static inline const int registered = pthread_atfork(lock, unlock, unlock);
};

}  // namespace ricci
