#include "connectors/files/shares.h"

#include <random>
#include <ranges>

#include "base/testing.h"

namespace aglet::files {
namespace {

TEST(DivideIntoShares, CoversEachFileOnceAndInOrder) {
  for (uint64_t seed = 0; seed < 500; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<ListedFile> files(random() % 6);
    for (size_t i = 0; i < files.size(); ++i)
      files[i] = {std::to_string(i), static_cast<int64_t>(random() >> (32 + random() % 32))};
    const int most = 1 + random() % 16;
    const bool cuts_files = seed % 2 == 0;
    const auto shares = DivideIntoShares(files, most, cuts_files);
    ASSERT_TRUE(!shares.empty() && std::ssize(shares) <= most) << seed;
    size_t file = 0;
    double reached = 0;
    for (const FileTask& task : std::views::join(shares)) {
      ASSERT_TRUE(task.file.path == std::to_string(file) && task.begin == reached) << seed;
      ASSERT_TRUE(cuts_files || task.end == 1) << seed;
      reached = task.end == 1 ? 0 : task.end;
      file += task.end == 1 ? 1 : 0;
    }
    EXPECT_EQ(file, files.size()) << seed;
  }
}

}  // namespace
}  // namespace aglet::files
