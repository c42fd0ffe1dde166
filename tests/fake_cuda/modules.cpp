// The stand-in's modules, and the launches of their kernels.

#include <cstring>
#include <string>

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "card.h"

namespace shoal::fake {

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

// NOLINTBEGIN(readability-identifier-naming)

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

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
