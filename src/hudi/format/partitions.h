// A partition is a folder (the root, if the table is not partitioned) that holds a partition metadata file.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/storage.h"

namespace aglet::hudi {

// Makes the folder a partition, first written by `instant`, unless it is one.
Status EnsurePartition(Storage& storage, std::string_view partition, std::string_view instant);

struct PartitionListing {
  std::string path;
  std::vector<FileEntry> files;
};

// Given a folder's path ("a", then "a/b"), whether it may be or contain a wanted partition. Called from one thread.
using FolderFilter = std::function<bool(std::string_view path)>;

// Every partition with its files, sorted by path. Each folder that the filter admits is listed once.
Result<std::vector<PartitionListing>> ListPartitions(Storage& storage, int threads, const FolderFilter& filter = {});

// These partitions, which need not exist, with their files.
Result<std::vector<PartitionListing>> ListThese(Storage& storage, int threads, const std::set<std::string>& paths);

}  // namespace aglet::hudi
