// libFuzzer's entry points. One program holds all targets, so that the library is linked once.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <span>

#include <sys/mman.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/text.h"
#include "fuzz/target.h"

namespace shoal::fuzz {
namespace {

struct Choice {
  std::string_view name;
  void (*run)(std::string_view);
};

constexpr auto kTargets = std::to_array<Choice>({{"csv", csv},
                                                 {"cell", cell},
                                                 {"train", train},
                                                 {"egb", egb},
                                                 {"npy", npy},
                                                 {"eg", eg},
                                                 {"model", model},
                                                 {"net", net},
                                                 {"journal", journal},
                                                 {"audio", audio}});

const Choice* chosen = nullptr;

}  // namespace

void expect(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "This does not hold: {}\n", printable(property));
  std::abort();
}

void expect_printable(std::string_view text) {
  for (const std::string& line : split(text, '\n')) {
    if (printable(line) != line) expect(false, "no control characters are in " + line);
  }
}

std::string file_of(std::string_view bytes) {
  static const int descriptor = memfd_create("input", 0);
  expect(ftruncate(descriptor, 0) == 0 &&
             pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes),
         "the input can be written");
  return fmt::format("/proc/self/fd/{}", descriptor);
}

// NOLINTBEGIN(readability-identifier-naming): libFuzzer names these.
extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

/// libFuzzer itself passes over flags with two dashes.
int LLVMFuzzerInitialize(const int* count, char*** words) {
  for (const Choice& target : kTargets) {
    if (std::ranges::count(std::span(*words, *count), fmt::format("--target={}", target.name)) > 0)
      chosen = &target;
  }
  if (chosen != nullptr) return 0;
  fmt::print(stderr, "Give one of these:\n");
  for (const Choice& target : kTargets) fmt::print(stderr, "  --target={}\n", target.name);
  std::exit(2);
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chosen->run({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    expect_printable(error.what());
  }
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t room,
                                    unsigned seed) {
  if (chosen->run == model && seed % 8 != 0) {
    const std::string changed = mutate_model({reinterpret_cast<const char*>(data), size}, seed);
    if (!changed.empty() && changed.size() <= room)
      return changed.copy(reinterpret_cast<char*>(data), room);
  }
  return LLVMFuzzerMutate(data, size, room);
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fuzz
