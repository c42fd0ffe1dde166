#include "base/file.h"

#include <gmock/gmock.h>

#include "base/paths.h"
#include "support/files.h"

namespace shoal::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(OutputFile, ChangesNothingUntilItIsCommitted) {
  const Folder folder;
  OutputFile(folder.write("a", "old")).write("new");
  check_writable(folder.path("b"));
  EXPECT_EQ(folder.read("a"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

#ifdef __linux__
TEST(OutputFile, KeepsALinkAndThePermissions) {
  namespace fs = std::filesystem;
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
#endif

TEST(OutputFile, SaysWhyItCannotBeWritten) {
  const Folder folder;
  EXPECT_THAT(error_of([&] { check_writable(folder.path("no/a")); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { check_writable(folder.path()); }), HasSubstr("Is a directory"));
  if (kOnWindows) return;  // Wine does not tell before the file is made.
  EXPECT_THAT(error_of([&] { check_writable(folder.path(std::string(300, 'a'))); }),
              HasSubstr("too long"));
}

TEST(MappedFile, OneThatMayChangeKeepsItsBytesWhenTheFileIsReplacedOrAddedTo) {
  const Folder folder;
  const std::string path = folder.write("a", "old end");
  const MappedFile mapped(InputFile(path), MappedFile::Changes::allowed);
  append_to_file(path, 7, std::array{std::string_view("\n\x1A"), std::string_view("more")});
  EXPECT_EQ(folder.read("a"), "old end\n\x1Amore");
  append_to_file(path, 8, std::array{std::string_view("!")});
  EXPECT_EQ(folder.read("a"), "old end\n!");
  OutputFile file(path);
  file.write("new");
  file.commit();
  EXPECT_EQ(folder.read("a"), "new");
  EXPECT_EQ(mapped.bytes(), "old end");
  EXPECT_THAT(folder.names(), ElementsAre("a"));
}

TEST(Paths, NamesInAnyScriptAreKeptAndFound) {
  const Folder folder;
  const std::string path = folder.write("année 2024/销售 [1].csv", "a");
  folder.write("année 2024/销售 [1].csv.old", "");
  folder.write("année 2024/销售 1.csv", "");
  EXPECT_EQ(file_name_of(path), "销售 [1].csv");
  EXPECT_EQ(relative_path(path, folder.path()), "année 2024/销售 [1].csv");
  EXPECT_THAT(paths_starting(without_extension(path)), ElementsAre(path, path + ".old"));
  EXPECT_TRUE(same_file(path, folder.path("année 2024/../année 2024/销售 [1].csv")));
  EXPECT_FALSE(same_file(path, path + ".old"));
  EXPECT_EQ(size_of_file(path), 1);
  EXPECT_EQ(size_of_file(folder_of(path)), std::nullopt);
  EXPECT_EQ(join_paths("elsewhere", path), path);
  EXPECT_EQ(join_paths("elsewhere", "//server/share/a"), "//server/share/a");
}

}  // namespace
}  // namespace shoal::test
