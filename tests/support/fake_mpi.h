#pragma once

#include <array>
#include <cstring>
#include <deque>
#include <mutex>
#include <string>

#include "train/dist/plugin.h"

namespace shoal::test {

/// MPI among the threads of one process. Each open() makes its caller the next rank.
class FakeMpi {
 public:
  explicit FakeMpi(int ranks) : boxes_(ranks), dead_(ranks) { current = this; }

  /// All that it sends or is sent from now on vanishes.
  void cut_off(int rank) {
    const std::lock_guard lock(mutex_);
    dead_[rank] = true;
  }
  [[nodiscard]] int closed() const { return closed_; }
  /// In all directions.
  [[nodiscard]] std::size_t bytes_sent() const { return bytes_sent_; }

  static const ShoalMpi& functions() {
    static const ShoalMpi kFunctions{
        open, nullptr, close, probe, send, receive, [](void*) { return 1; }};
    return kFunctions;
  }

 private:
  struct Message {
    int from;
    int tag;
    std::string bytes;
  };

  static int open(int place[4]) {
    const int ranks = static_cast<int>(current->boxes_.size());
    own_rank = current->opened_++;
    std::ranges::copy(std::array{own_rank, ranks, own_rank, ranks}, place);
    return 0;
  }
  static int close() { return ++current->closed_ > 0 ? 0 : -1; }
  static int probe(int* rank, int* tag, int* size) {
    const std::lock_guard lock(current->mutex_);
    const std::deque<Message>& box = current->boxes_[own_rank];
    if (box.empty()) return 0;
    *rank = box.front().from;
    *tag = box.front().tag;
    *size = static_cast<int>(box.front().bytes.size());
    return 1;
  }
  static void* send(int rank, int tag, const char* bytes, int size) {
    const std::lock_guard lock(current->mutex_);
    current->bytes_sent_ += size;
    if (!current->dead_[rank] && !current->dead_[own_rank])
      current->boxes_[rank].push_back({own_rank, tag, {bytes, bytes + size}});
    return current;
  }
  static void* receive(int /*rank*/, int /*tag*/, char* bytes, int size) {
    const std::lock_guard lock(current->mutex_);
    current->boxes_[own_rank].front().bytes.copy(bytes, size);
    current->boxes_[own_rank].pop_front();
    return current;
  }

  inline static FakeMpi* current = nullptr;
  inline static thread_local int own_rank = 0;

  std::mutex mutex_;
  std::vector<std::deque<Message>> boxes_;
  std::vector<bool> dead_;
  std::atomic<int> opened_{0};
  std::atomic<int> closed_{0};
  std::atomic<std::size_t> bytes_sent_{0};
};

}  // namespace shoal::test
