#include "support/files.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include <zlib.h>

#include "shoal/error.h"

namespace shoal::test {

namespace fs = std::filesystem;

Folder::Folder() {
  std::string name = fs::temp_directory_path() / "shoal-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
  root_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

std::string Folder::write(std::string_view name, std::string_view bytes) const {
  fs::create_directories((root_ / name).parent_path());
  std::ofstream(root_ / name, std::ios::binary).write(bytes.data(), std::ssize(bytes));
  return path(name);
}

std::string Folder::read(std::string_view name) const {
  return read_file(root_ / name);
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> all;
  for (const auto& entry : fs::directory_iterator(root_)) all.push_back(entry.path().filename());
  std::ranges::sort(all);
  return all;
}

std::string read_file(const fs::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::runtime_error("cannot read " + path.string());
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string gzip(std::string_view bytes) {
  const Folder folder;
  gzFile file = gzopen(folder.path("a.gz").c_str(), "wb1");
  gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(file);
  return folder.read("a.gz");
}

std::string beside_tests(std::string_view name) {
  return fs::read_symlink("/proc/self/exe").parent_path() / name;
}

std::string source_file(std::string_view name) {
  const bool unpacked = fs::exists(beside_tests("../bin/shoal"));
  return fs::path(unpacked ? beside_tests("..") : SHOAL_SOURCE_DIR) / name;
}

std::string shared_file(std::string_view name) {
  const char* root = std::getenv("SHOAL_TEST_DATA");
  if (root == nullptr) return "";
  const fs::path path = fs::path(root) / name;
  return fs::exists(path) ? path : "";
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
