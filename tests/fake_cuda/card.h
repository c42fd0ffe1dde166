#pragma once

// The stand-in for libcuda.so.1, with one card. It puts queued work off until someone waits for it,
// so that a missing wait gives a wrong answer.
//
// With FAKE_CUDA_IDLE=1 it is an H100 whose work takes no time and does nothing, and from which
// only zeros come down. It takes the real NVRTC's modules. At exit it prints what it was asked to
// do, for bench/host_share.py.

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "fake.h"
#include "grid.h"

namespace shoal::fake {

inline const bool kIsIdle = setting("FAKE_CUDA_IDLE", 0) != 0;
inline const std::size_t kMemory = std::size_t{kIsIdle ? 80U : 1U} << 30;
inline const int kMostLocalBytes = kIsIdle ? 227 << 10 : local_bytes_of_card();
constexpr int kDevice = 7;  ///< A handle need not be its ordinal.

using Blocks = std::map<const char*, std::size_t>;

struct Function {
  const Entry* entry;
  int local_bytes_allowed = 48 << 10;
};

using Work = std::function<void()>;

/// A graph, or the executable copy of one.
struct Graph {
  struct Node {
    Work work;
    std::vector<const char*> addresses;
    std::size_t kernels = 0;
  };

  bool is_executable = false;
  bool is_stale = false;  ///< Some of its memory has been freed.
  std::deque<Node> nodes;
};

struct Counts {
  std::size_t launches = 0;  ///< Of a kernel or a graph.
  std::size_t kernels = 0;   ///< Those in graphs too.
  std::size_t graphs = 0;    ///< That were made.
  std::size_t waits = 0;
  std::size_t uploads = 0;
  std::size_t bytes_up = 0;
  std::size_t bytes_down = 0;
};

struct Card {
  std::mutex mutex;
  bool started = false;
  Blocks device;
  Blocks pinned;
  Blocks variables;
  std::size_t used = 0;
  int modules = 0;
  Counts counts;
  std::set<Graph*> graphs;
  std::deque<Work> queue;
  std::size_t finished = 0;
  std::deque<std::size_t> events;  ///< Each is the amount of work before it.
  std::deque<Function> functions;

  void finish(std::size_t count) {
    if (finished < count) ++counts.waits;
    for (; finished < count; ++finished, queue.pop_front()) queue.front()();
  }
};

inline Card& card = *new Card;
inline void* const kStream = &card.queue;
inline thread_local void* pushed = nullptr;  ///< The context that this thread pushed last.

/// Locks the card, and requires that a context is current.
[[nodiscard]] std::unique_lock<std::mutex> in_context();
/// Also requires that the stream belongs to that context.
[[nodiscard]] std::unique_lock<std::mutex> in_context(const void* stream);

void require_on_device(const char* start, std::size_t bytes);
Work copying(char* to, const char* from, std::size_t bytes);
Work filling(char* to, int value, std::size_t bytes);
/// It copies the arguments.
Graph::Node launching(const Function& function, Triple groups, Triple threads, int local_bytes,
                      void** arguments, void** extra);

template <class T, class Value>
int answer(T* out, Value value, int device = kDevice) {
  require(card.started && device == kDevice, "devices come from cuDeviceGet, after cuInit");
  *out = value;
  return 0;
}

}  // namespace shoal::fake
