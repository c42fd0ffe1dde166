#include "base/shared_library.h"

#include <dlfcn.h>

#include "base/paths.h"

namespace shoal {
namespace {

/// The loader of macOS would look in the working folder, and not in those of Homebrew or MacPorts.
std::string path_to_load(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  if (std::string own = beside_this_library(name); is_absolute(own) && path_exists(own)) return own;
  if (kOnLinux) return name;
  for (const std::string& path :
       {"/opt/homebrew/lib/" + name, "/usr/local/lib/" + name, "/opt/local/lib/" + name}) {
    if (path_exists(path)) return path;
  }
  return "/usr/lib/" + name;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name)
    : handle_(dlopen(path_to_load(name).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) problem_ = dlerror();
}

void* SharedLibrary::address_of(const char* name) const {
  return handle_ == nullptr ? nullptr : dlsym(handle_, name);
}

std::string beside_this_library(const std::string& name) {
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&beside_this_library), &own) == 0) return name;
  // For a program, Linux gives the name that it was started by, which may have no folder.
  const bool is_program = kOnLinux && folder_of(own.dli_fname).empty();
  return join_paths(
      folder_of(is_program ? link_target("/proc/self/exe").value_or(own.dli_fname) : own.dli_fname),
      name);
}

}  // namespace shoal
