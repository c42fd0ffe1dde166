#include "base/file.h"

#include <gmock/gmock.h>

#include "support/files.h"

namespace shoal::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(OutputFile, ChangesNothingUntilItIsCommitted) {
  const Folder folder;
  OutputFile(folder.write("a", "old")).write("new");
  check_writable(folder.path("b"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST(OutputFile, KeepsALinkAndThePermissions) {
  const Folder folder;
  constexpr auto kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder.write("real", "old"), kPrivate);
  fs::create_symlink("real", folder.path("link"));
  OutputFile file(folder.path("link"));
  file.write("new");
  file.commit();
  EXPECT_TRUE(fs::is_symlink(folder.path("link")));
  EXPECT_EQ(folder.read("real"), "new");
  EXPECT_EQ(fs::status(folder.path("real")).permissions(), kPrivate);
  EXPECT_THAT(folder.names(), ElementsAre("link", "real"));
}

TEST(OutputFile, SaysWhyItCannotBeWritten) {
  const Folder folder;
  EXPECT_THAT(error_of([&] { check_writable(folder.path("no/a")); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { check_writable(folder.path()); }), HasSubstr("Is a directory"));
  EXPECT_THAT(error_of([&] { check_writable(folder.path(std::string(300, 'a'))); }),
              HasSubstr("too long"));
}

}  // namespace
}  // namespace shoal::test
