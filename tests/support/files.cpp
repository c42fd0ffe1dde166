#include "support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <random>

#include <zlib.h>

#include "base/native_file.h"
#include "base/paths.h"
#include "base/shared_library.h"
#include "base/system.h"
#include "shoal/error.h"

namespace shoal::test {

namespace fs = std::filesystem;

Folder::Folder() {
  do {
    root_ = join_paths(path_text(fs::temp_directory_path()),
                       "shoal-test-" + std::to_string(std::random_device()()));
  } while (!fs::create_directory(to_path(root_)));
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(to_path(root_), ignored);
}

std::string Folder::path(std::string_view name) const {
  return join_paths(root_, name);
}

std::string Folder::write(std::string_view name, std::string_view bytes) const {
  make_folder(folder_of(path(name)));
  if (!std::ofstream(to_path(path(name)), std::ios::binary).write(bytes.data(), std::ssize(bytes)))
    throw std::runtime_error("cannot write " + path(name));
  return path(name);
}

std::string Folder::write_anew(std::string_view name, std::string_view bytes) const {
  return write(join_paths(std::to_string(names().size()), name), bytes);
}

std::string Folder::read(std::string_view name) const {
  return read_file(path(name));
}

std::vector<std::string> Folder::names() const {
  std::error_code error;
  return names_in(root_, error);
}

std::string read_file(const std::string& path) {
  std::ifstream in(to_path(path), std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string gzip(std::string_view bytes) {
  const Folder folder;
  gzFile file = gzdopen(native::open_file(folder.path("a.gz"), native::Access::create), "wb1");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  return folder.read("a.gz");
}

std::string beside_tests(std::string_view name) {
  return join_paths(folder_of(real_path(beside_this_library("any"))), name);
}

std::string source_file(std::string_view name) {
  const bool unpacked = path_exists(beside_tests("../bin/shoal"));
  return join_paths(unpacked ? beside_tests("..") : SHOAL_SOURCE_DIR, name);
}

std::string shared_file(std::string_view name) {
  const std::optional<std::string> root = find_variable("SHOAL_TEST_DATA");
  return root && path_exists(join_paths(*root, name)) ? join_paths(*root, name) : "";
}

void set_variable(const char* name, const std::string& value) {
#ifdef _WIN32
  if (!find_variable(name)) _putenv_s(name, value.c_str());
#else
  setenv(name, value.c_str(), 0);
#endif
}

std::string shared_data(std::string_view name) {
  return shared_file("data/" + std::string(name));
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace shoal::test
