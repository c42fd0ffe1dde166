#include "base/file_names.h"

#include <gmock/gmock.h>

#include "base/file.h"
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
}

}  // namespace
}  // namespace shoal::test
