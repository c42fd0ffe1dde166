#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace shoal::test {

/// A temporary folder that goes with the test.
class Folder {
 public:
  Folder();
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  [[nodiscard]] std::string path(std::string_view name = "") const;
  /// Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const;
  /// In a new folder within it. Windows cannot change a file that is still mapped.
  std::string write_anew(std::string_view name, std::string_view bytes) const;
  [[nodiscard]] std::string read(std::string_view name) const;
  /// Sorted, hidden files included.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::string root_;
};

std::string read_file(const std::string& path);
std::string gzip(std::string_view bytes);

/// A path from the folder that holds the running tests.
std::string beside_tests(std::string_view name);
/// The path of a file in the source tree, or in the part of it that `make dist` carries.
std::string source_file(std::string_view name);
/// The path of a file under $SHOAL_TEST_DATA, or "" if it is not there.
std::string shared_file(std::string_view name);
/// The same under $SHOAL_TEST_DATA/data.
std::string shared_data(std::string_view name);

/// Unless it is set already.
void set_variable(const char* name, const std::string& value);

/// The message of the shoal::Error that `action` throws, or "no error".
std::string error_of(const std::function<void()>& action);

}  // namespace shoal::test
