#include "backend/gpu/cuda/cuda_sequences.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "backend/gpu/cuda/cuda_driver.h"

namespace shoal {
namespace {

constexpr std::size_t kInboxBytes = 1 << 20;
/// Making a graph takes several times as long as queueing its commands.
constexpr int kTimesBeforeGraph = 4;
constexpr std::size_t kLeastGraphCommands = 4;
constexpr std::size_t kMostGraphCommands = 1024;
constexpr std::size_t kMostSequences = 256;
/// The pitch of a node's copy is an int.
constexpr std::size_t kMostCopiedBytes = std::size_t{1} << 30;

std::vector<void*> places_of_arguments(const CudaCommand& command) {
  std::vector<void*> places;
  places.reserve(command.arguments.size());
  for (const std::uint64_t& word : command.arguments)
    places.push_back(const_cast<std::uint64_t*>(&word));
  return places;
}

}  // namespace

void CudaSequences::issue(const CudaCommand& command) const {
  const cuda::Handle stream = queue_.stream;
  switch (command.kind) {
    case CudaCommand::Kind::launch:
      return SHOAL_CUDA(cuLaunchKernel, command.function, command.groups[0], command.groups[1],
                        command.groups[2], command.threads, 1, 1, command.local_bytes, stream,
                        places_of_arguments(command).data(), nullptr);
    case CudaCommand::Kind::send:
      return SHOAL_CUDA(cuMemcpyHtoDAsync, command.to, std::bit_cast<const void*>(command.from),
                        command.bytes, stream);
    case CudaCommand::Kind::copy:
      return SHOAL_CUDA(cuMemcpyDtoDAsync, command.to, command.from, command.bytes, stream);
    case CudaCommand::Kind::zero:
      return SHOAL_CUDA(cuMemsetD8Async, command.to, 0, command.bytes, stream);
  }
}

void CudaSequences::add(CudaCommand command) {
  if (held_.size() == kMostGraphCommands || command.bytes > kMostCopiedBytes) interrupt();
  if (!holds_) return issue(command);
  held_.push_back(std::move(command));
}

void CudaSequences::interrupt() {
  holds_ = false;
  for (const CudaCommand& command : std::exchange(held_, {})) issue(command);
}

void CudaSequences::end() {
  holds_ = false;
  Commands commands = std::exchange(held_, {});
  held_.reserve(commands.size());
  if (commands.size() >= kLeastGraphCommands && replay(commands)) return;
  for (const CudaCommand& command : commands) issue(command);
}

CudaSequences::Sequence& CudaSequences::find(const Commands& commands) {
  if (const auto known = std::ranges::find(known_, commands, &Sequence::commands);
      known != known_.end()) {
    known_.splice(known_.begin(), known_, known);
    return *known;
  }
  if (known_.size() == kMostSequences) forget();
  return known_.emplace_front(Sequence{commands});
}

bool CudaSequences::replay(Commands& commands) {
  // Uploads with no wait between them follow each other in one pinned buffer.
  cuda::Address first = 0;
  std::size_t bytes = 0;
  for (const CudaCommand& command : commands) {
    if (command.kind != CudaCommand::Kind::send) continue;
    if (first == 0) first = command.from;
    if (command.from < first + bytes) return false;
    bytes = command.from - first + command.bytes;
    if (bytes > kInboxBytes) return false;
  }
  // A sequence is known by its uploads' places within that buffer.
  const auto move_uploads = [&](cuda::Address from, cuda::Address to) {
    for (CudaCommand& command : commands) {
      if (command.kind == CudaCommand::Kind::send) command.from = command.from - from + to;
    }
  };
  move_uploads(first, 0);
  Sequence& sequence = find(commands);
  move_uploads(0, first);
  if (sequence.graph == nullptr) {
    if (++sequence.times < kTimesBeforeGraph) return false;
    if (inbox_ == 0) {
      cuda::Address inbox = 0;
      const cuda::Result result = cuda::api().cuMemAlloc(&inbox, kInboxBytes);
      if (result == cuda::kOutOfMemory) return false;
      cuda::check(result, "cuMemAlloc");
      inbox_ = inbox;
    }
    sequence.graph = instantiate(sequence.commands);
  }
  if (bytes > 0)
    issue({.kind = CudaCommand::Kind::send, .to = inbox_, .from = first, .bytes = bytes});
  SHOAL_CUDA(cuGraphLaunch, sequence.graph, queue_.stream);
  return true;
}

cuda::Handle CudaSequences::instantiate(const Commands& commands) const {
  cuda::Handle graph = nullptr;
  SHOAL_CUDA(cuGraphCreate, &graph, 0);
  const std::unique_ptr<void, cuda::Result (*)(cuda::Handle)> owner(graph,
                                                                    cuda::api().cuGraphDestroy);
  cuda::Handle node = nullptr;
  for (const CudaCommand& command : commands) {
    // Each node waits for the one before, as in a stream.
    const cuda::Handle before = node;
    const cuda::Handle* const after = before != nullptr ? &before : nullptr;
    const std::size_t count = before != nullptr ? 1 : 0;
    if (command.kind == CudaCommand::Kind::launch) {
      std::vector<void*> places = places_of_arguments(command);
      const cuda::KernelNode kernel{.function = command.function,
                                    .groups = command.groups,
                                    .threads = {command.threads, 1, 1},
                                    .local_bytes = command.local_bytes,
                                    .arguments = places.data()};
      SHOAL_CUDA(cuGraphAddKernelNode, &node, graph, after, count, &kernel);
    } else if (command.kind == CudaCommand::Kind::zero) {
      const cuda::FillNode fill{.to = command.to, .pitch = command.bytes, .width = command.bytes};
      SHOAL_CUDA(cuGraphAddMemsetNode, &node, graph, after, count, &fill, queue_.context);
    } else {
      const cuda::Address from =
          command.from + (command.kind == CudaCommand::Kind::send ? inbox_ : 0);
      const cuda::CopyNode copy{.from = {.device = from, .pitch = command.bytes},
                                .to = {.device = command.to, .pitch = command.bytes},
                                .width = command.bytes};
      SHOAL_CUDA(cuGraphAddMemcpyNode, &node, graph, after, count, &copy, queue_.context);
    }
  }
  cuda::Handle executable = nullptr;
  SHOAL_CUDA(cuGraphInstantiateWithFlags, &executable, graph, 0);
  return executable;
}

void CudaSequences::forget() {
  // One that is still running is freed when it has finished.
  for (const Sequence& sequence : std::exchange(known_, {})) {
    if (sequence.graph != nullptr) SHOAL_CUDA(cuGraphExecDestroy, sequence.graph);
  }
}

}  // namespace shoal
