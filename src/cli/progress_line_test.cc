#include "cli/progress_line.h"

#include "base/testing.h"

namespace aglet::cli {
namespace {

TEST(ProgressLine, ShowsTheTimeLeftOfAResumedLoadAndThenTheLag) {
  ProgressLine line;
  const auto at = [&](int second, StageKind stage, int64_t rows, SourceProgress source) {
    const JobInfo job{.id = 1, .name = "t", .progress = {.stage = stage, .rows_read = rows, .source = source}};
    return line.Update({job}, ProgressLine::Time(std::chrono::seconds(second)));
  };
  EXPECT_EQ(at(0, StageKind::kLoad, 0, {.loaded_fraction = 0.5}), "t: 0 rows, 50%");
  EXPECT_EQ(at(2, StageKind::kLoad, 3000, {.loaded_fraction = 0.625}), "t: 3,000 rows, 1,500 rows/s, 62%, 6.0 s left");
  EXPECT_EQ(at(3, StageKind::kLive, 3001, {1.0, Duration(0)}), "t: 3,001 rows, lag 0 ms");
  EXPECT_EQ(at(6, StageKind::kLive, 3004, {1.0, Duration(65'000)}), "t: 3,004 rows, 1 row/s, lag 1 min 5 s");
}

}  // namespace
}  // namespace aglet::cli
