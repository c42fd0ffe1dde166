#include "base/file_names.h"

#include <gmock/gmock.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/platform.h"
#include "support/files.h"

namespace shoal::test {
namespace {

TEST(FileNames, WildcardsFitWholeNamesInAnyCase) {
  for (const char* pattern : {"*", "*.csv", "É*", "?t? ?.CSV", "*t*夏*v", "été 夏.csv*"})
    EXPECT_TRUE(fits_wildcards("été 夏.csv", pattern)) << pattern;
  for (const char* pattern : {"", "*.cs", "?", "t*", "??t*", "été 夏.csv?", "*.csv.gz"})
    EXPECT_FALSE(fits_wildcards("été 夏.csv", pattern)) << pattern;
}

TEST(FileNames, AnyNameInAPathMayHaveWildcards) {
  const Folder folder;
  for (const char* year : {"2023", "2024", "2025", ".old"}) make_folder(folder.path(year));
  for (const char* name : {"2023/a.csv", "2024/a.csv", "2024/b.csv", ".old/a.csv", "2026"})
    folder.write(name, "x");
  const auto fitting = [&](const char* pattern) {
    std::vector<std::string> found = paths_fitting(
        folder.path(pattern), [](std::string_view name) { return name.starts_with('.'); });
    for (std::string& path : found) path = relative_path(path, folder.path("."));
    return found;
  };
  EXPECT_THAT(fitting("*/*.CSV"), testing::ElementsAre("2023/a.csv", "2024/a.csv", "2024/b.csv"));
  EXPECT_THAT(fitting("202?/a.csv"), testing::ElementsAre("2023/a.csv", "2024/a.csv"));
  EXPECT_THAT(fitting("*/c.csv"), testing::IsEmpty());
  EXPECT_FALSE(has_wildcards("//?/C:/data/a.csv"));
}

TEST(FileNames, OnlyLinuxTellsCapitalsFromSmallLetters) {
  EXPECT_EQ(path_key("new/été.csv") != path_key("NEW/ÉTÉ.CSV"), kOnLinux);
  EXPECT_EQ(path_key("été.csv"), path_key("./été.csv"));
  EXPECT_NE(path_key("a-1.csv"), path_key("a1.csv"));
}

TEST(FileNames, OnlyWindowsRefusesItsReservedCharacters) {
  const Folder folder;
  for (const char* name : {"at 12:30.csv", "why?.csv"}) {
    EXPECT_THAT(error_of([&] { check_writable(folder.path(name)); }),
                testing::HasSubstr(kOnWindows ? "Windows allows none of" : "no error"));
  }
  EXPECT_EQ(has_reserved_character("C:/what|ever/a.csv"), kOnWindows);
  EXPECT_FALSE(has_reserved_character("//?/C:/data/a.csv"));
}

}  // namespace
}  // namespace shoal::test
