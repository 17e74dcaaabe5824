// The helpers leave text beyond ASCII as it is.
#include "support/text/ascii.h"

#include <gtest/gtest.h>

namespace support {
namespace {
TEST(Text, OnlyBlanksAreTrimmed) {
  EXPECT_EQ(trim("\f\t à b\u00A0\r\n"), "à b\u00A0");
  EXPECT_EQ(trim_end(" a \n"), " a");
  EXPECT_EQ(trim(" \n"), "");
  EXPECT_EQ(indentation("\t \n a"), "\t ");
}

TEST(Text, OnlyAsciiHasACase) { EXPECT_EQ(lower_case("Q4_K-Ünï@["), "q4_k-Ünï@["); }

TEST(Text, OnlyWholeWordsAreListed) {
  for (const char* word : {"cpp", "c", "cuda"}) EXPECT_TRUE(is_listed(word, "cpp c cuda")) << word;
  for (const char* word : {"", "pp", "cu", "cudas"}) EXPECT_FALSE(is_listed(word, "cpp c cuda")) << word;
}
}  // namespace
}  // namespace support
