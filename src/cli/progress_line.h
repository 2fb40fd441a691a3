#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "client/session.h"

namespace aglet::cli {

// Says how the jobs are doing, with rates taken over the last few seconds of what it was shown.
class ProgressLine {
 public:
  using Time = std::chrono::steady_clock::time_point;

  std::string Update(const std::vector<JobInfo>& jobs, Time now);

 private:
  struct Sample {
    Time time;
    StageKind stage;
    int64_t rows;
    double loaded_fraction;
  };

  std::map<int, std::deque<Sample>> samples_;  // by job
};

}  // namespace aglet::cli
