#include "device/queued_work.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <thread>
#include <utility>

namespace ricci::device {
namespace {

/// Up to this many reads are kept without asking the driver whether they are over.
constexpr std::size_t unasked_reads = 8;

/// A wait spins at first, since a sleep takes longer than most work on a GPU.
constexpr std::chrono::microseconds spinning_time{500};
constexpr std::chrono::microseconds polling_nap{100};

/// A failure is for the writer of that work's output to report.
bool is_over(const Queued& read) {
  try {
    return read.mark->is_done();
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace

void QueuedWork::add_write(Queued write) {
  write_ = std::move(write);
  reads_.clear();
}

void QueuedWork::add_read(Queued read) {
  if (!read.mark) return;
  if (read.stream == nullptr) {
    std::erase_if(reads_, [](const Queued& earlier) { return earlier.stream == nullptr; });
  }
  if (reads_.size() >= unasked_reads) {
    reads_.erase(reads_.begin(), std::ranges::find_if_not(reads_, is_over));
  }
  try {
    Queued& noted = reads_.emplace_back();
    noted = std::move(read);
  } catch (const std::bad_alloc&) {
    // A read that is over needs no note.
    while (!is_over(read)) std::this_thread::sleep_for(polling_nap);
  }
}

void QueuedWork::precede_write(Driver& driver, Stream stream) const {
  write_.precede(driver, stream);
  for (const Queued& read : reads_) read.precede(driver, stream);
}

void QueuedWork::release(Driver& driver, Memory& block) noexcept {
  // The streams of the work may be gone by now, but the default stream never is.
  try {
    if (block.data() != nullptr) precede_write(driver, nullptr);
  } catch (...) {  // NOLINT(bugprone-empty-catch): a device that is lost uses no memory.
  }
  block = {};
  add_write({});
}

void await(const Mark& mark, Progress& progress) {
  if (!progress.is_watched()) return mark.synchronize();
  const auto sleepy = std::chrono::steady_clock::now() + spinning_time;
  while (!mark.is_done() && !progress.cancelled()) {
    progress.report(0);
    if (std::chrono::steady_clock::now() < sleepy) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(polling_nap);
    }
  }
}

}  // namespace ricci::device
