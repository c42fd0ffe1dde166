// The stand-in's device, contexts, streams and events.

#include <array>
#include <cstdint>
#include <cstring>

#include "card.h"

namespace shoal::fake {
namespace {

void* const kContext = &card;
thread_local int context_depth = 0;

// A host program has a context of its own. Its streams are addresses within it, and they and the
// default stream all stand for the one queue.
std::array<char, 64> host_context;
std::size_t host_streams = 0;
std::uint64_t host_context_id = 2;
thread_local void* host_current = nullptr;
thread_local const void* last_stream = nullptr;

bool is_the_hosts(const void* stream) {
  return stream > host_context.data() && stream <= &host_context.back();
}

void print_counts() {
  const Counts& counts = card.counts;
  std::fprintf(stderr,
               "IDLE modules=%d launches=%zu kernels=%zu graphs=%zu waits=%zu uploads=%zu "
               "bytes_up=%zu bytes_down=%zu\n",
               card.modules, counts.launches, counts.kernels, counts.graphs, counts.waits,
               counts.uploads, counts.bytes_up, counts.bytes_down);
}

}  // namespace

std::unique_lock<std::mutex> in_context() {
  require(context_depth == 1 || host_current != nullptr, "a context is current");
  return std::unique_lock(card.mutex);
}

std::unique_lock<std::mutex> in_context(const void* stream) {
  const void* const context = context_depth == 1 ? pushed : host_current;
  require(stream == nullptr || (context == kContext ? stream == kStream : is_the_hosts(stream)),
          "work goes to a stream of the current context");
  require(stream != nullptr || host_streams > 0, "only a host program uses the default stream");
  last_stream = stream;
  return in_context();
}

// NOLINTBEGIN(readability-identifier-naming)

FAKE_API cuInit(unsigned flags) {
  if (kIsIdle && !card.started) {
    std::atexit(print_counts);
    std::at_quick_exit(print_counts);
  }
  card.started = flags == 0;
  return setting("FAKE_CUDA_INIT", 0);
}

/// The real NVRTC asks, for a cache of its own.
FAKE_API cuGetExportTable(void** table, const void* /*id*/) {
  *table = nullptr;
  return 801;
}

FAKE_API cuDriverGetVersion(int* version) {
  return answer(version, setting("FAKE_CUDA_VERSION", kIsIdle ? 13000 : 12040));
}

FAKE_API cuGetErrorString(int /*result*/, const char** words) {
  return answer(words, "the stand-in's error");
}

FAKE_API cuDeviceGetCount(int* count) {
  return answer(count, 1);
}

FAKE_API cuDeviceGet(int* device, int ordinal) {
  return answer(device, kDevice + ordinal);
}

FAKE_API cuDeviceGetName(char* name, int size, int /*device*/) {
  std::snprintf(name, size, kIsIdle ? "Idle H100" : "Stand-in");
  return 0;
}

FAKE_API cuDeviceGetUuid_v2(char* uuid, int /*device*/) {
  std::memset(uuid, setting("FAKE_CUDA_UUID", 1), 16);
  return 0;
}

FAKE_API cuDeviceTotalMem_v2(std::size_t* bytes, int device) {
  return answer(bytes, kMemory, device);
}

FAKE_API cuDeviceGetAttribute(int* value, int attribute, int device) {
  const int capability = setting("FAKE_CUDA_CAPABILITY", kIsIdle ? 90 : 75);
  const std::map<int, int> known{{1, 1024},
                                 {8, 48 << 10},
                                 {13, kIsIdle ? 1'980'000 : 1'500'000},
                                 {16, kIsIdle ? 132 : 4},
                                 {20, setting("FAKE_CUDA_MODE", 0)},
                                 {33, 0x3b},
                                 {34, 0},
                                 {50, 0},
                                 {75, capability / 10},
                                 {76, capability % 10},
                                 {97, kMostLocalBytes}};
  return answer(value, known.at(attribute), device);
}

FAKE_API cuDevicePrimaryCtxRetain(void** context, int device) {
  return answer(context, kContext, device);
}

FAKE_API cuCtxPushCurrent_v2(void* context) {
  require(context == kContext || context == host_context.data(), "a context was made");
  require(++context_depth == 1, "each push is popped before the next");
  pushed = context;
  return 0;
}

FAKE_API cuCtxPopCurrent_v2(void** context) {
  require(--context_depth == 0, "only what was pushed is popped");
  return answer(context, pushed);
}

/// The handle is always the same, as that of a context which was destroyed and made again may be.
FAKE_API cuCtxCreate_v2(void** context, unsigned /*flags*/, int device) {
  ++host_context_id;
  return answer(context, host_current = host_context.data(), device);
}

FAKE_API cuCtxSetCurrent(void* context) {
  host_current = context;
  return 0;
}

FAKE_API cuCtxGetId(void* context, std::uint64_t* id) {
  return answer(id, context == kContext ? 1 : host_context_id);
}

FAKE_API cuCtxGetDevice(int* device) {
  const auto lock = in_context();
  return answer(device, kDevice);
}

FAKE_API cuStreamCreate(void** stream, unsigned /*flags*/) {
  const auto lock = in_context();
  return answer(stream, context_depth == 1 ? kStream : &host_context.at(++host_streams));
}

FAKE_API cuStreamGetCtx(void* stream, void** context) {
  *context = stream == nullptr ? host_current : stream == kStream ? kContext : host_context.data();
  return *context == nullptr ? 201 : 0;
}

/// These three are for tests to ask.
FAKE_API fakeCudaUsedLast(const void* stream) {
  return stream == last_stream ? 1 : 0;
}

FAKE_API fakeCudaModules() {
  return card.modules;
}

FAKE_API fakeCudaLaunches() {
  return static_cast<int>(card.counts.launches);
}

FAKE_API cuStreamSynchronize(void* stream) {
  const auto lock = in_context(stream);
  card.finish(card.finished + card.queue.size());
  return 0;
}

FAKE_API cuEventCreate(std::size_t** event, unsigned /*flags*/) {
  const auto lock = in_context();
  return answer(event, &card.events.emplace_back(0));
}

FAKE_API cuEventRecord(std::size_t* event, void* stream) {
  const auto lock = in_context(stream);
  return answer(event, card.finished + card.queue.size());
}

FAKE_API cuEventSynchronize(const std::size_t* event) {
  const auto lock = in_context();
  card.finish(*event);
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
