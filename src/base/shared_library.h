#pragma once

#include <string>

namespace shoal {

/// A library that is loaded at run time, and stays for the life of the process.
class SharedLibrary {
 public:
  /// A name without a slash is looked for beside this library, and where the system keeps its own.
  explicit SharedLibrary(const std::string& name);

  explicit operator bool() const { return handle_ != nullptr; }
  /// The loader's words for why it did not load.
  [[nodiscard]] const std::string& problem() const { return problem_; }

  /// Returns whether the library has that function.
  template <class Function>
  bool find(const char* name, Function*& function) const {
    function = reinterpret_cast<Function*>(address_of(name));
    return function != nullptr;
  }

 private:
  [[nodiscard]] void* address_of(const char* name) const;

  void* handle_;
  std::string problem_;
};

/// The path of a file in the folder of the library, or program, that holds this code.
std::string beside_this_library(const std::string& name);

/// The path by which this process's program was started, with any links in it left as they are. For
/// a script it is the interpreter's. Empty if the program was found by its name alone.
std::string program_as_started();

}  // namespace shoal
