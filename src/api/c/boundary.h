#pragma once

#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include "api/c/spelling.h"
#include "base/fail.h"
#include "base/index.h"
#include "shoal/shoal.h"

// What every function of the C interface does: check pointers, catch, and hand memory over.

namespace shoal::c {

/// A job that its monitor stopped.
class Interrupted : public Error {
 public:
  using Error::Error;
};

/// Keeps the message of the exception in flight for this thread, and returns its status.
shoal_status status_of_exception();

template <class Body>
shoal_status guard(const Body& body) {
  try {
    mark_users_text();
    body();
    return SHOAL_OK;
  } catch (...) {
    return status_of_exception();
  }
}

/// Sets a result to null or 0, if the caller gave a place for it.
template <class... Results>
void clear(Results*... results) {
  ((results != nullptr ? void(*results = {}) : void()), ...);
}

[[noreturn]] void refuse_null(std::string_view name);

/// `name` is the argument's.
template <class T>
T& given(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

inline std::string_view given_text(const char* text, std::string_view name) {
  return &given(text, name);
}

/// An empty one may be null.
template <class T>
std::span<T> given_array(T* values, Index count, std::string_view name) {
  if (count < 0) fail_usage("the size of '{}' is {}, below 0", name, count);
  if (count > 0 && values == nullptr) refuse_null(name);
  return {values, static_cast<std::size_t>(count)};
}

/// For a function with one result, `name`, which make() gives.
template <class Result, class Make>
shoal_status give(Result* result, std::string_view name, const Make& make) {
  clear(result);
  return guard([&] {
    Result& out = given(result, name);
    out = make();
  });
}

// These give memory for shoal_free().
void* allocate(std::size_t bytes);
char* copy_text(std::string_view text);
inline float* copy_floats(std::span<const float> values) {
  return reinterpret_cast<float*>(
      copy_text({reinterpret_cast<const char*>(values.data()), values.size_bytes()}));
}
char** copy_list(std::span<const std::string_view> texts);
char** copy_list(std::span<const std::string> texts);

}  // namespace shoal::c
