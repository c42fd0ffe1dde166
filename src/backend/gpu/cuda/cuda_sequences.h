#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <vector>

#include "backend/gpu/cuda/cuda_api.h"

namespace shoal {

struct CudaQueue;

/// A launch or a transfer, with all that it needs to be queued later.
struct CudaCommand {
  enum class Kind { launch, send, copy, zero };

  Kind kind = Kind::launch;
  cuda::Address to = 0;
  cuda::Address from = 0;  ///< For `send`, in the host's pinned memory.
  std::size_t bytes = 0;

  cuda::Handle function = nullptr;
  std::array<unsigned, 3> groups{};
  unsigned threads = 0;
  unsigned local_bytes = 0;
  std::vector<std::uint64_t> arguments{};  ///< Each in the first bytes of its word.

  bool operator==(const CudaCommand&) const = default;
};

/// Queues commands, and replays sequences of them as graphs once they have come a few times.
///
/// A graph is used only for exactly the commands that it was made of, so it is never updated. What
/// a sequence uploads may differ: that goes up in one copy before the graph, which hands it on from
/// there. Graphs are put together node by node, since a capture would be spoilt by other threads.
///
/// The queue's context must be current in every call but begin().
class CudaSequences {
 public:
  explicit CudaSequences(const CudaQueue& queue) : queue_(queue) {}

  /// Commands are held back from here on, until end() or interrupt().
  void begin() { holds_ = cuda::api().has_graphs; }
  void add(CudaCommand command);
  void end();
  /// Queues what is held, one by one. It must precede anything else that goes to the stream.
  void interrupt();
  /// Destroys all graphs. It must precede the freeing of memory that one might use.
  void forget();

 private:
  using Commands = std::vector<CudaCommand>;
  struct Sequence {
    Commands commands;
    int times = 0;
    cuda::Handle graph = nullptr;
  };

  void issue(const CudaCommand& command) const;
  /// Whether `commands` were launched as a graph. They are as before when it returns.
  bool replay(Commands& commands);
  /// It is added if it is new.
  Sequence& find(const Commands& commands);
  /// Their sends are from offsets in the inbox.
  [[nodiscard]] cuda::Handle instantiate(const Commands& commands) const;

  const CudaQueue& queue_;
  bool holds_ = false;
  Commands held_;
  std::list<Sequence> known_;  ///< The latest first, since it is the likeliest to come next.
  cuda::Address inbox_ = 0;    ///< On the device, for a graph's uploads.
};

}  // namespace shoal
