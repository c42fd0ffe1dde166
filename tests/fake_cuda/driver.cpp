// The stand-in for libcuda.so.1, with one card. It puts queued work off until someone waits for it,
// so that a missing wait gives a wrong answer.
//
// With FAKE_CUDA_IDLE=1 it is an H100 whose work takes no time and does nothing, and from which
// only zeros come down. It takes the real NVRTC's modules. At exit it prints what it was asked to
// do, for bench/host_share.py.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/gpu/cuda/cuda_api.h"
#include "fake.h"
#include "grid.h"

namespace shoal::fake {
namespace {

const bool kIsIdle = setting("FAKE_CUDA_IDLE", 0) != 0;
const std::size_t kMemory = std::size_t{kIsIdle ? 80U : 1U} << 30;
const int kMostLocalBytes = kIsIdle ? 227 << 10 : local_bytes_of_card();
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

Work unless_idle(Work work) {
  return kIsIdle ? [] {} : std::move(work);
}

Work copying(char* to, const char* from, std::size_t bytes) {
  return unless_idle([=] { std::memcpy(to, from, bytes); });
}

Work filling(char* to, int value, std::size_t bytes) {
  require_on_device(to, bytes);
  return unless_idle([=] { std::memset(to, value, bytes); });
}

/// It copies the arguments.
Graph::Node launching(const Function& function, Triple groups, Triple threads, int local_bytes,
                      void** arguments, void** extra) {
  require(groups.x > 0 && groups.y > 0 && groups.z > 0 && groups.y < 65536 && groups.z < 65536,
          "the grid is within its limits");
  require(extra == nullptr, "arguments come as a list");
  if (kIsIdle) return {[] {}, {}, 1};
  const Entry& entry = *function.entry;
  require(static_cast<int>(threads.x) == *entry.threads && threads.x <= 1024 && threads.y == 1 &&
              threads.z == 1,
          "a group has the size that its kernel states");
  require(local_bytes <= function.local_bytes_allowed, "shared memory over 48 KB is opted into");
  std::vector<char*> values;
  std::vector<const char*> addresses;
  for (const int* size = entry.sizes; *size != 0; ++size) {
    char*& value = values.emplace_back();
    std::memcpy(&value, *arguments++, std::abs(*size));
    if (*size < 0 && value != nullptr) require_on_device(addresses.emplace_back(value), 0);
  }
  const auto work = [=]() mutable {
    std::vector<void*> places;
    places.reserve(values.size());
    for (char*& value : values) places.push_back(&value);
    run_grid(entry, groups, local_bytes, places.data());
  };
  return {work, addresses, 1};
}

void require_graph(Graph* graph, bool is_executable) {
  require(card.graphs.contains(graph), "a graph was made and has not been destroyed");
  require(graph->is_executable == is_executable,
          "only an instantiated graph is launched, and only another changed");
}

int add_node(Graph::Node** made, Graph* graph, Graph::Node* const* before, std::size_t count,
             Graph::Node node) {
  require_graph(graph, false);
  require(graph->nodes.empty() ? count == 0 : count == 1 && *before == &graph->nodes.back(),
          "each node waits for the one before, since others may run in any order");
  *made = &graph->nodes.emplace_back(std::move(node));
  return 0;
}

int destroy(Graph* graph, bool is_executable) {
  const auto lock = in_context();
  require_graph(graph, is_executable);
  card.graphs.erase(graph);
  delete graph;
  return 0;
}

void print_counts() {
  const Counts& counts = card.counts;
  std::fprintf(stderr,
               "IDLE modules=%d launches=%zu kernels=%zu graphs=%zu waits=%zu uploads=%zu "
               "bytes_up=%zu bytes_down=%zu\n",
               card.modules, counts.launches, counts.kernels, counts.graphs, counts.waits,
               counts.uploads, counts.bytes_up, counts.bytes_down);
}

int queue_copy(char* to, const Blocks& targets, const char* from, const Blocks& sources,
               std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  const bool needs_pins = stream == kStream;
  if (needs_pins || &targets == &card.device)
    require_within(targets, to, bytes, "a queued copy's target is allocated or pinned");
  if (needs_pins || &sources == &card.device)
    require_within(sources, from, bytes, "a queued copy's source is allocated or pinned");
  if (&sources == &card.pinned) {
    ++card.counts.uploads;
    card.counts.bytes_up += bytes;
  }
  if (&targets == &card.pinned) card.counts.bytes_down += bytes;
  card.queue.push_back(kIsIdle && &targets == &card.pinned ? [=] { std::memset(to, 0, bytes); }
                                                           : copying(to, from, bytes));
  return 0;
}

char* allocate(Blocks& blocks, std::size_t bytes) {
  require(bytes > 0, "no allocation is empty");
  const std::size_t size = (bytes + 255) / 256 * 256;
  char* start = nullptr;
  if (kIsIdle && &blocks == &card.device) {
    static std::uintptr_t next = std::uintptr_t{1} << 40;  // Nothing reads or writes there.
    start = std::bit_cast<char*>(std::exchange(next, next + size));
  } else {
    start = static_cast<char*>(std::aligned_alloc(256, size));
    std::memset(start, -1, std::min<std::size_t>(bytes, 1 << 20));
  }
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

FAKE_API cuMemAlloc_v2(char** start, std::size_t bytes) {
  const auto lock = in_context();
  // Another program has the rest.
  if (card.used + bytes > (kIsIdle ? kMemory : setting("FAKE_CUDA_FREE", 768 << 20))) return 2;
  card.used += bytes;
  return answer(start, allocate(card.device, bytes));
}

FAKE_API cuMemFree_v2(char* start) {
  const auto lock = in_context();
  require(card.device.contains(start), "only an allocation is freed");
  require(card.queue.empty(), "memory is freed only after a wait");
  const std::size_t bytes = card.device.extract(start).mapped();
  card.used -= bytes;
  for (Graph* graph : card.graphs) {
    for (const Graph::Node& node : graph->nodes) {
      for (const char* address : node.addresses)
        graph->is_stale = graph->is_stale || (address >= start && address < start + bytes);
    }
  }
  if (!kIsIdle) std::free(start);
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
  static constexpr int kIdleValue = 128;  // For a kernel's threads, or its local bytes.
  if (kIsIdle) return answer(reinterpret_cast<int*>(to), kIdleValue);
  require_within(card.variables, from, bytes, "a copy outside the stream reads only constants");
  std::memcpy(to, from, bytes);
  return 0;
}

FAKE_API cuMemsetD8Async(char* to, unsigned char value, std::size_t bytes, void* stream) {
  const auto lock = in_context(stream);
  card.queue.push_back(filling(to, value, bytes));
  return 0;
}

FAKE_API cuModuleLoadData(void** module, const char* image) {
  const auto lock = in_context();
  ++card.modules;
  if (kIsIdle) return answer(module, &card);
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
  if (kIsIdle) return answer(function, &card.functions.emplace_back());
  const auto* entry = static_cast<Entry*>(dlsym(module, (std::string("entry_of_") + name).c_str()));
  return entry == nullptr ? 500 : answer(function, &card.functions.emplace_back(Function{entry}));
}

FAKE_API cuModuleGetGlobal_v2(char** start, std::size_t* bytes, void* module, const char* name) {
  const auto lock = in_context();
  *start = static_cast<char*>(kIsIdle ? module : dlsym(module, name));
  return *start == nullptr ? 500 : answer(bytes, card.variables[*start] = sizeof(int));
}

FAKE_API cuFuncSetAttribute(Function* function, int attribute, int value) {
  const auto lock = in_context();
  require(attribute == 8 && value <= kMostLocalBytes,
          "the opt-in is within the card's shared memory");
  function->local_bytes_allowed = value;
  return 0;
}

FAKE_API cuLaunchKernel(Function* function, unsigned x, unsigned y, unsigned z, unsigned threads,
                        unsigned threads_y, unsigned threads_z, int local_bytes, void* stream,
                        void** arguments, void** extra) {
  const auto lock = in_context(stream);
  card.queue.push_back(launching(*function, {x, y, z}, {threads, threads_y, threads_z}, local_bytes,
                                 arguments, extra)
                           .work);
  ++card.counts.launches;
  ++card.counts.kernels;
  return 0;
}

FAKE_API cuGraphCreate(Graph** graph, unsigned flags) {
  const auto lock = in_context();
  require(flags == 0, "a graph has no flags");
  return answer(graph, *card.graphs.insert(new Graph).first);
}

FAKE_API cuGraphAddKernelNode_v2(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                                 std::size_t count, const cuda::KernelNode* kernel) {
  const auto lock = in_context();
  require(kernel->function != nullptr && kernel->kernel == nullptr, "a node names a function");
  const auto triple = [](const auto& sizes) { return Triple{sizes[0], sizes[1], sizes[2]}; };
  return add_node(node, graph, before, count,
                  launching(*static_cast<Function*>(kernel->function), triple(kernel->groups),
                            triple(kernel->threads), static_cast<int>(kernel->local_bytes),
                            kernel->arguments, kernel->extra));
}

FAKE_API cuGraphAddMemcpyNode(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                              std::size_t count, const cuda::CopyNode* copy, void* context) {
  const auto lock = in_context();
  require(context == pushed, "a node runs in the current context");
  require(copy->width > 0 && copy->height == 1 && copy->depth == 1, "a node copies one row");
  const auto start_of = [&](const cuda::CopyNode::Side& side) {
    require(side.memory == cuda::kDeviceMemory && side.reserved == nullptr &&
                side.origin == std::array<std::size_t, 4>{},
            "a node copies within the device, from the start of its addresses");
    require(side.pitch >= copy->width && side.pitch < std::size_t{1} << 31,
            "a pitch holds a row, and is within the device's limit");
    require_on_device(std::bit_cast<char*>(side.device), copy->width);
    return std::bit_cast<char*>(side.device);
  };
  char* const to = start_of(copy->to);
  const char* const from = start_of(copy->from);
  return add_node(node, graph, before, count, {copying(to, from, copy->width), {to, from}});
}

FAKE_API cuGraphAddMemsetNode(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                              std::size_t count, const cuda::FillNode* fill, void* context) {
  const auto lock = in_context();
  require(context == pushed, "a node runs in the current context");
  require(fill->element_bytes == 1 && fill->width > 0 && fill->height == 1,
          "a node fills one row of bytes");
  auto* const to = std::bit_cast<char*>(fill->to);
  return add_node(node, graph, before, count,
                  {filling(to, static_cast<int>(fill->value), fill->width), {to}});
}

FAKE_API cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long flags) {
  const auto lock = in_context();
  require_graph(graph, false);
  require(flags == 0, "a graph has no flags");
  ++card.counts.graphs;
  return answer(executable,
                *card.graphs.insert(new Graph{true, graph->is_stale, graph->nodes}).first);
}

FAKE_API cuGraphLaunch(Graph* graph, void* stream) {
  const auto lock = in_context(stream);
  require_graph(graph, true);
  require(!graph->is_stale, "no memory of a graph has been freed");
  ++card.counts.launches;
  for (const Graph::Node& node : graph->nodes) {
    card.counts.kernels += node.kernels;
    if (!kIsIdle || &node == &graph->nodes.back()) card.queue.push_back(node.work);
  }
  return 0;
}

FAKE_API cuGraphDestroy(Graph* graph) {
  return destroy(graph, false);
}

FAKE_API cuGraphExecDestroy(Graph* graph) {
  return destroy(graph, true);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
