// The files of a table.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <vector>

#include "connectors/files/settings.h"
#include "storage/storage.h"

namespace aglet::files {

constexpr int kMaxFolderDepth = 64;

struct ListedFile {
  std::string path;  // within the storage
  int64_t size = 0;
  TimePoint modified;
  std::shared_ptr<const arrow::ScalarVector> partition;  // a value for each partition column
};

// As Flink gives it: absolute, without a scheme, host or bucket.
std::string PathWithoutServer(const Storage& storage, std::string_view path);

class FileTree {
 public:
  // The path must exist. `settings` must outlive the tree.
  static Result<FileTree> Open(const Settings& settings, const Options& options);

  Storage& storage() const { return *storage_; }
  std::string location() const { return storage_->Describe(only_file_); }

  // In the order of their paths, with numbers by their value: part-9 comes before part-10. Folders whose partition
  // values fail the filters are not entered.
  Result<std::vector<ListedFile>> List() const;
  // One that List gave, from its path, size and time.
  Result<ListedFile> Recall(ListedFile file) const;

 private:
  explicit FileTree(const Settings& settings) : settings_(&settings) {}

  const Settings* settings_;
  std::shared_ptr<Storage> storage_;
  std::string only_file_;  // if the path names one
};

}  // namespace aglet::files
