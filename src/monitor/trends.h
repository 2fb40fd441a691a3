#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "client/status.h"

namespace aglet::monitor {

// Each job's throughput and lag over the last minutes, from the snapshots that it is shown. Safe from any thread.
class Trends {
 public:
  static constexpr Duration kInterval{1'000};
  static constexpr size_t kSamples = 600;
  // Stands for all jobs: the sum of their rates, and the longest lag.
  static constexpr const char* kAll = "";

  struct Sample {
    TimePoint time;
    float rows_per_second = 0;  // read since the sample before
    std::optional<float> lag_seconds;
  };

  void Add(const StatusSnapshot& snapshot);

  // Oldest first.
  std::vector<Sample> Samples(const std::string& job_id) const;
  // Over the last few samples.
  double RowsPerSecond(const std::string& job_id) const;

 private:
  struct Series {
    void Add(const Sample& sample);

    int64_t rows_read = 0;
    std::deque<Sample> samples;
  };

  mutable std::mutex mutex_;
  std::optional<TimePoint> last_time_;
  std::map<std::string, Series> by_job_;
};

}  // namespace aglet::monitor
