// The settings of table services, with the defaults that Hudi has under Flink.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "base/clock.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

struct CompactionOptions {
  enum class Trigger { kCommits, kTime, kCommitsAndTime, kCommitsOrTime };

  bool schedule = true;
  bool execute = true;
  Trigger trigger = Trigger::kCommits;
  int64_t delta_commits = 5;
  int64_t delta_seconds = 3600;
  int64_t target_io_bytes = int64_t{500} << 30;
  bool only_changed_partitions = false;  // see backlog.h
};

struct ClusteringOptions {
  bool schedule = false;
  bool execute = false;
  int64_t delta_commits = 4;
  int64_t small_file_bytes = int64_t{600} << 20;
  int64_t target_file_bytes = int64_t{1} << 30;
  int64_t least_files = 2;  // that make a partition worth clustering
  int64_t most_groups = 30;
  std::vector<std::string> sort_columns;
  bool only_changed_partitions = false;  // see backlog.h
};

struct CleanOptions {
  enum class Policy { kLatestCommits, kLatestFileVersions, kLatestByHours };

  bool enabled = true;
  Policy policy = Policy::kLatestCommits;
  int64_t retain_commits = 30;
  int64_t retain_file_versions = 5;
  int64_t retain_hours = 24;
  // No file goes that was current so recently, whatever the policy: a query may still be reading it.
  Duration min_retention = std::chrono::hours(1);
  bool only_changed_partitions = false;  // see backlog.h
};

struct ArchiveOptions {
  bool enabled = true;
  int64_t min_commits = 40;
  int64_t max_commits = 50;
};

struct ServiceOptions {
  CompactionOptions compaction;
  ClusteringOptions clustering;
  CleanOptions clean;
  ArchiveOptions archive;
  FileOptions files;
};

}  // namespace aglet::hudi
