// The stand-in for libcuda.so.1, with one card. It puts queued work off until someone waits for it,
// so that a missing wait gives a wrong answer.

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fake.h"
#include "grid.h"

namespace shoal::fake {
namespace {

constexpr std::size_t kMemory = std::size_t{1} << 30;
constexpr int kDevice = 7;  ///< A handle need not be its ordinal.

using Blocks = std::map<const char*, std::size_t>;

struct Function {
  const Entry* entry;
  int local_bytes_allowed = 48 << 10;
};

struct Card {
  std::mutex mutex;
  bool started = false;
  Blocks device;
  Blocks pinned;
  Blocks variables;
  std::size_t used = 0;
  int modules = 0;
  std::deque<std::function<void()>> queue;
  std::size_t finished = 0;
  std::deque<std::size_t> events;  ///< Each is the amount of work before it.
  std::deque<Function> functions;

  void finish(std::size_t count) {
    for (; finished < count; ++finished, queue.pop_front()) queue.front()();
  }
};

Card& card = *new Card;
void* const kContext = &card;
void* const kStream = &card.queue;
thread_local int context_depth = 0;

// A host program has a context of its own. Its streams are addresses within it, and they and the
// default stream all stand for the one queue.
std::array<char, 64> host_context;
std::size_t host_streams = 0;
std::uint64_t host_context_id = 2;
thread_local void* host_current = nullptr;
thread_local void* pushed = nullptr;
thread_local const void* last_stream = nullptr;

bool is_the_hosts(const void* stream) {
  return stream > host_context.data() && stream <= &host_context.back();
}

[[nodiscard]] std::unique_lock<std::mutex> in_context() {
  require(context_depth == 1 || host_current != nullptr, "a context is current");
  return std::unique_lock(card.mutex);
}

[[nodiscard]] std::unique_lock<std::mutex> in_context(const void* stream) {
  const void* const context = context_depth == 1 ? pushed : host_current;
  require(stream == nullptr || (context == kContext ? stream == kStream : is_the_hosts(stream)),
          "work goes to a stream of the current context");
  require(stream != nullptr || host_streams > 0, "only a host program uses the default stream");
  last_stream = stream;
  return in_context();
}

void require_within(const Blocks& blocks, const char* start, std::size_t bytes, const char* rule) {
  auto block = blocks.upper_bound(start);
  require(block != blocks.begin(), rule);
  --block;
  require(start + bytes <= block->first + block->second, rule);
}

void require_on_device(const char* start, std::size_t bytes) {
  require_within(card.device, start, bytes, "device addresses lie in an allocation");
}

int queue_copy(char* to, const Blocks& targets, const char* from, const Blocks& sources,
               std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  const bool needs_pins = stream == kStream;
  if (needs_pins || &targets == &card.device)
    require_within(targets, to, bytes, "a queued copy's target is allocated or pinned");
  if (needs_pins || &sources == &card.device)
    require_within(sources, from, bytes, "a queued copy's source is allocated or pinned");
  card.queue.emplace_back([=] { std::memcpy(to, from, bytes); });
  return 0;
}

char* allocate(Blocks& blocks, std::size_t bytes) {
  require(bytes > 0, "no allocation is empty");
  auto* start = static_cast<char*>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  std::memset(start, -1, std::min<std::size_t>(bytes, 1 << 20));
  blocks[start] = bytes;
  return start;
}

template <class T, class Value>
int answer(T* out, Value value, int device = kDevice) {
  require(card.started && device == kDevice, "devices come from cuDeviceGet, after cuInit");
  *out = value;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

FAKE_API cuInit(unsigned flags) {
  card.started = flags == 0;
  return setting("FAKE_CUDA_INIT", 0);
}

FAKE_API cuDriverGetVersion(int* version) {
  return answer(version, setting("FAKE_CUDA_VERSION", 12040));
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
  std::snprintf(name, size, "Stand-in");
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
  const int capability = setting("FAKE_CUDA_CAPABILITY", 75);
  const std::map<int, int> known{{1, 1024},
                                 {8, 48 << 10},
                                 {13, 1'500'000},
                                 {16, 4},
                                 {20, setting("FAKE_CUDA_MODE", 0)},
                                 {33, 0x3b},
                                 {34, 0},
                                 {50, 0},
                                 {75, capability / 10},
                                 {76, capability % 10},
                                 {97, local_bytes_of_card()}};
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

FAKE_API cuPointerGetAttribute(int* value, int attribute, const char* pointer) {
  const std::lock_guard lock(card.mutex);
  require(attribute == 9, "a pointer is asked for its device's ordinal");
  const auto after = card.device.upper_bound(pointer);
  if (after == card.device.begin() || pointer >= std::prev(after)->first + std::prev(after)->second)
    return 1;
  return answer(value, 0);
}

FAKE_API cuStreamCreate(void** stream, unsigned /*flags*/) {
  const auto lock = in_context();
  return answer(stream, context_depth == 1 ? kStream : &host_context.at(++host_streams));
}

FAKE_API cuStreamGetCtx(void* stream, void** context) {
  *context = stream == nullptr ? host_current : stream == kStream ? kContext : host_context.data();
  return *context == nullptr ? 201 : 0;
}

/// These two are for tests to ask.
FAKE_API fakeCudaUsedLast(const void* stream) {
  return stream == last_stream ? 1 : 0;
}

FAKE_API fakeCudaModules() {
  return card.modules;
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

FAKE_API cuMemAlloc_v2(char** start, std::size_t bytes) {
  const auto lock = in_context();
  // Another program has the rest.
  if (card.used + bytes > static_cast<std::size_t>(setting("FAKE_CUDA_FREE", kMemory / 4 * 3)))
    return 2;
  card.used += bytes;
  return answer(start, allocate(card.device, bytes));
}

FAKE_API cuMemFree_v2(char* start) {
  const auto lock = in_context();
  require(card.device.contains(start), "only an allocation is freed");
  require(card.queue.empty(), "memory is freed only after a wait");
  card.used -= card.device.extract(start).mapped();
  std::free(start);
  return 0;
}

FAKE_API cuMemAllocHost_v2(char** start, std::size_t bytes) {
  const auto lock = in_context();
  return answer(start, allocate(card.pinned, bytes));
}

FAKE_API cuMemcpyHtoDAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.device, from, card.pinned, bytes, stream);
}

FAKE_API cuMemcpyDtoHAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.pinned, from, card.device, bytes, stream);
}

FAKE_API cuMemcpyDtoDAsync_v2(char* to, const char* from, std::size_t bytes, void* stream) {
  return queue_copy(to, card.device, from, card.device, bytes, stream);
}

FAKE_API cuMemcpyDtoH_v2(char* to, const char* from, std::size_t bytes) {
  const auto lock = in_context();
  require_within(card.variables, from, bytes, "a copy outside the stream reads only constants");
  std::memcpy(to, from, bytes);
  return 0;
}

FAKE_API cuMemsetD8Async(char* to, unsigned char value, std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  require_on_device(to, bytes);
  card.queue.emplace_back([=] { std::memset(to, value, bytes); });
  return 0;
}

FAKE_API cuModuleLoadData(void** module, const char* image) {
  const auto lock = in_context();
  ++card.modules;
  char* end = nullptr;
  const long size = std::strtol(image, &end, 10);
  if (*end != '\n') return 200;
  const int file =
      memfd_create("module", MFD_CLOEXEC);  // It stays open, so that its name is its own.
  require(write(file, end + 1, size) == size, "a module can be written");
  *module = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
  return *module == nullptr ? 200 : 0;
}

FAKE_API cuModuleGetFunction(Function** function, void* module, const char* name) {
  const auto lock = in_context();
  const auto* entry = static_cast<Entry*>(dlsym(module, (std::string("entry_of_") + name).c_str()));
  return entry == nullptr ? 500 : answer(function, &card.functions.emplace_back(Function{entry}));
}

FAKE_API cuModuleGetGlobal_v2(char** start, std::size_t* bytes, void* module, const char* name) {
  const auto lock = in_context();
  *start = static_cast<char*>(dlsym(module, name));
  return *start == nullptr ? 500 : answer(bytes, card.variables[*start] = sizeof(int));
}

FAKE_API cuFuncSetAttribute(Function* function, int attribute, int value) {
  const auto lock = in_context();
  require(attribute == 8 && value <= local_bytes_of_card(),
          "the opt-in is within the card's shared memory");
  function->local_bytes_allowed = value;
  return 0;
}

FAKE_API cuLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, int threads,
                        int threads_y, int threads_z, int local_bytes, void* stream,
                        void** arguments, void** extra) {
  const auto lock = in_context(stream);
  const Entry& entry = *function->entry;
  require(x > 0 && y > 0 && z > 0 && y < 65536 && z < 65536, "the grid is within its limits");
  require(threads == *entry.threads && threads <= 1024 && threads_y == 1 && threads_z == 1,
          "a group has the size that its kernel states");
  require(local_bytes <= function->local_bytes_allowed, "shared memory over 48 KB is opted into");
  require(extra == nullptr, "arguments come as a list");
  std::vector<char*> values;
  for (const int* size = entry.sizes; *size != 0; ++size) {
    char*& value = values.emplace_back();
    std::memcpy(&value, *arguments++, std::abs(*size));
    if (*size < 0 && value != nullptr) require_on_device(value, 0);
  }
  card.queue.emplace_back([=]() mutable {
    std::vector<void*> places;
    places.reserve(values.size());
    for (char*& value : values) places.push_back(&value);
    run_grid(entry, {x, y, z}, local_bytes, places.data());
  });
  return 0;
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
