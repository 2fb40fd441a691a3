#include "base/shell_word.h"

#include <gtest/gtest.h>

namespace aglet {
namespace {

TEST(ShellWord, QuotesOnlyWhatAShellWouldChange) {
  EXPECT_EQ(ShellWord("s3://lake/day=1/t_2"), "s3://lake/day=1/t_2");
  EXPECT_EQ(ShellWord("/my data/$t;x"), "'/my data/$t;x'");
  EXPECT_EQ(ShellWord("/it's"), R"('/it'\''s')");
  EXPECT_EQ(ShellWord(""), "''");
}

}  // namespace
}  // namespace aglet
