// The user's folders, and replacing a file.
#include "support/os/paths.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "support/error.h"
#include "support/os/atomic_file.h"
#include "tests/support/scratch_folder.h"

namespace support {
namespace {
TEST(Paths, FollowXdgOnlyWhenItIsAbsolute) {
  ::setenv("HOME", "/home/someone", 1);
  ::setenv("XDG_CACHE_HOME", "/big/cache", 1);
  ::setenv("XDG_CONFIG_HOME", "relative", 1);
  EXPECT_EQ(cache_folder(), "/big/cache/foretype");
  EXPECT_EQ(config_folder(), "/home/someone/.config/foretype");
  EXPECT_EQ(expand_home("~/m.gguf"), "/home/someone/m.gguf");
  EXPECT_EQ(expand_home("~m.gguf"), "~m.gguf");
}

TEST(Paths, AnAtomicWriteReplacesTheFileOrLeavesNothing) {
  const ScratchFolder folder;
  write_file_atomically(folder / "new/file", "a longer, older text");
  write_file_atomically(folder / "new/file", {"two", "parts"});
  std::string text;
  std::getline(std::ifstream(folder / "new/file"), text);
  EXPECT_EQ(text, "twoparts");

  EXPECT_THROW(write_file_atomically(folder / "new", "over a folder"), Error);
  EXPECT_EQ(std::distance(std::filesystem::recursive_directory_iterator(folder.path()), {}), 2);
}
}  // namespace
}  // namespace support
