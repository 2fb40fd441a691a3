// The state of a session or a pipeline at one moment, for those who watch it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "exec/job_status.h"

namespace aglet {

struct StatusSnapshot {
  // Adds what is known of the whole process.
  static StatusSnapshot Of(std::vector<exec::JobStatus> jobs);

  // Why rows are not moving as they should, a sentence for each reason. None means healthy.
  std::vector<std::string> Problems() const;

  TimePoint time;
  std::vector<exec::JobStatus> jobs;
  std::vector<Incident> outages;  // of servers that are still being tried
  int64_t resident_bytes = 0;
  double cpu_seconds = 0;
};

// "catching_up"
std::string_view PhaseName(exec::Phase phase);

}  // namespace aglet
