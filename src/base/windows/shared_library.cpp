#include "base/shared_library.h"

#include "base/paths.h"
#include "base/system.h"
#include "base/windows/win32.h"

namespace shoal {
namespace {

/// What it needs in turn may lie beside it. The working folder is never searched.
HMODULE load_library(const std::string& name) {
  const auto from = [](const std::string& path) {
    return LoadLibraryExW(to_path(absolute_path(path)).c_str(), nullptr,
                          LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  };
  if (!folder_of(name).empty()) return from(name);
  if (const std::string own = beside_this_library(name); path_exists(own)) return from(own);
  if (HMODULE found =
          LoadLibraryExW(to_path(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS))
    return found;
  for (const std::string& folder : program_folders()) {
    if (const std::string path = join_paths(folder, name); path_exists(path)) return from(path);
  }
  SetLastError(ERROR_MOD_NOT_FOUND);
  return nullptr;
}

std::string path_of_module(HMODULE module) {
  constexpr DWORD kLongestPath = 32'768;
  std::wstring path(kLongestPath, L'\0');
  path.resize(GetModuleFileNameW(module, path.data(), kLongestPath));
  return path_text(path);
}

}  // namespace

SharedLibrary::SharedLibrary(const std::string& name) : handle_(load_library(name)) {
  if (handle_ != nullptr) return;
  const std::string cause = win32::last_problem();
  problem_ = name + ": " + cause;
}

void* SharedLibrary::address_of(const char* name) const {
  if (handle_ == nullptr) return nullptr;
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

std::string beside_this_library(const std::string& name) {
  HMODULE own = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                     reinterpret_cast<LPCWSTR>(&beside_this_library), &own);
  return join_paths(folder_of(path_of_module(own)), name);
}

std::string program_as_started() {
  return path_of_module(nullptr);
}

namespace {

/// Threads outlive a call, so FreeLibrary() must leave their code loaded. Finding it pins it.
[[maybe_unused]] const bool kIsPinned = !beside_this_library("").empty();

}  // namespace
}  // namespace shoal
