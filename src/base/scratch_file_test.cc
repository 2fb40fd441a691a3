#include "base/scratch_file.h"

#include <gtest/gtest.h>

#include "base/testing.h"

namespace aglet {
namespace {

TEST(ScratchFile, KeepsItsBlocksWhileItIsWrittenBackAndAfterALargeOneIsCleared) {
  ScratchFile file;
  for (const std::byte value : {std::byte{1}, std::byte{2}, std::byte{3}}) {
    ASSERT_EQ(Must(file.Allocate(size_t{1} << 30)), 0);  // a hole
    const std::vector written(100'000, value);
    const int64_t offset = Must(file.Add(written));
    file.WriteBack();
    std::vector<std::byte> read(written.size());
    ASSERT_TRUE(file.Read(offset, read).ok());
    EXPECT_EQ(read, written);
    file.Clear();
    EXPECT_EQ(file.bytes(), 0);
  }
}

}  // namespace
}  // namespace aglet
