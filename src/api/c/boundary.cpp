#include "api/c/boundary.h"

#include <algorithm>
#include <new>
#include <vector>

#ifdef __GLIBCXX__
#include <cxxabi.h>
#endif

#include "shoal/version.h"

namespace shoal::c {
namespace {

constexpr const char* kNoMemory = "out of memory; use less data at a time, or a smaller model";

thread_local std::string message_text;
thread_local const char* message = "";

shoal_status with_message(shoal_status status, const char* text) noexcept {
  try {
    message = (message_text = respell(text)).c_str();
  } catch (const std::bad_alloc&) {
    message = kNoMemory;
  }
  return status;
}

}  // namespace

shoal_status status_of_exception() {
  try {
    throw;
  } catch (const Interrupted& error) {
    return with_message(SHOAL_INTERRUPTED, error.what());
  } catch (const UsageError& error) {
    return with_message(SHOAL_WRONG_USAGE, error.what());
  } catch (const DeviceError& error) {
    return with_message(SHOAL_DEVICE_FAILED, error.what());
  } catch (const std::bad_alloc&) {
    return with_message(SHOAL_OUT_OF_MEMORY, kNoMemory);
  } catch (const std::length_error&) {
    return with_message(SHOAL_OUT_OF_MEMORY, kNoMemory);
  } catch (const std::exception& error) {
    return with_message(SHOAL_FAILED, error.what());
#ifdef __GLIBCXX__
  } catch (const abi::__forced_unwind&) {
    throw;  // The thread is being ended, as Python ends a daemon's. To stop that would abort.
#endif
  } catch (...) {
    return with_message(SHOAL_FAILED, "a callback threw an exception");
  }
}

void refuse_null(std::string_view name) {
  fail_usage("the argument '{}' is NULL", name);
}

void* allocate(std::size_t bytes) {
  void* memory = std::malloc(std::max<std::size_t>(bytes, 1));
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

char* copy_text(std::string_view text) {
  char* const copy = static_cast<char*>(allocate(text.size() + 1));
  *std::ranges::copy(text, copy).out = 0;
  return copy;
}

char** copy_list(std::span<const std::string_view> texts) {
  std::size_t bytes = sizeof(char*);
  for (const std::string_view text : texts) bytes += sizeof(char*) + text.size() + 1;
  char** const list = static_cast<char**>(allocate(bytes));
  char* next = reinterpret_cast<char*>(list + texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    list[i] = next;
    next = std::ranges::copy(texts[i], next).out;
    *next++ = 0;
  }
  list[texts.size()] = nullptr;
  return list;
}

char** copy_list(std::span<const std::string> texts) {
  return copy_list(std::vector<std::string_view>(texts.begin(), texts.end()));
}

}  // namespace shoal::c

const char* shoal_version() {
  return shoal::version().data();  // It views a literal.
}

const char* shoal_message() {
  return shoal::c::message;
}

void shoal_free(void* memory) {
  std::free(memory);
}

shoal_status shoal_set_language(const char* language) {
  using namespace shoal::c;
  return guard([&] { set_language(given_text(language, "language")); });
}
