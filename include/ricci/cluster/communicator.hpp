#pragma once

#include <cstddef>
#include <span>

namespace ricci::cluster {

/// All that a call across processes needs of MPI. Nobody else sends on it, and only the thread that
/// makes the call uses it. A method throws only if the network has failed.
class Communicator {
 public:
  /// Messages between two ranks on one channel arrive in order.
  static constexpr int channels = 3;
  /// No message is longer, so that an `int` counts its bytes.
  static constexpr std::size_t max_message_bytes = std::size_t{1} << 30;

  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  /// This process, counted from 0 among `size()`.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Gives every rank the bytes of `root`.
  virtual void broadcast(int root, std::span<std::byte> bytes) = 0;
  /// `all` takes every rank's `own`, in the order of the ranks. They are equally long.
  virtual void all_gather(std::span<const std::byte> own, std::span<std::byte> all) = 0;

  /// These borrow the bytes until the wait. Fewer than `size()` of each are open on a channel.
  virtual void start_send(int channel, int to, std::span<const std::byte> bytes) = 0;
  virtual void start_receive(int channel, int from, std::span<std::byte> bytes) = 0;
  virtual void wait_for_sends(int channel) = 0;
  virtual void wait_for_receives(int channel) = 0;

  /// Starts to replace `value` by the least of all ranks' values. One vote is open at a time.
  virtual void start_vote(int& value) = 0;
  /// Whether the vote is over. Asking also moves all open messages along.
  virtual bool test_vote() = 0;
  virtual void wait_for_vote() = 0;
};

}  // namespace ricci::cluster
