#include "base/shared_library.h"

#include <cerrno>
#include <filesystem>

#include <dlfcn.h>

namespace shoal {

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) problem_ = dlerror();
}

void* SharedLibrary::address_of(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

std::string beside_this_library(const std::string& name) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&beside_this_library), &own) == 0) return name;
  return std::filesystem::path(own.dli_fname).replace_filename(name);
}

std::string program_as_started() {
  const std::string path = program_invocation_name;
  return path.find('/') != std::string::npos ? path : "";
}

}  // namespace shoal
