// Reading what commits did to a table, as a changelog.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hudi/read/slice_reader.h"

namespace aglet::hudi {

// Below every instant time.
inline constexpr std::string_view kBeginningOfTime = "0";

// The latest write that has no unfinished one before it, so that the table as of that time will never change.
Result<std::string> SettledTime(const Table& table);

// Commits that are read as one.
struct CommitSpan {
  std::string after;    // exclusive
  std::string through;  // inclusive
  std::set<FileGroupId> groups;
  bool replaces = false;
  bool only_appends = true;
};

// Divides the commits after one time, up to another, into spans. With `singly`, each has one commit that changes rows.
Result<std::vector<CommitSpan>> PlanSpans(const Table& table, const std::string& after, const std::string& through,
                                          bool singly);

struct ChangeRead {
  TableSchemaPtr schema;
  std::shared_ptr<arrow::Schema> wanted;
  int64_t memory_bytes = 0;
};

// The changes that turn the table as of span.after into the table as of span.through. Where logs hold a changelog,
// they are read. Otherwise the two versions of each file group are compared, which gives deletes and before-images
// that no file records. Either way, a key that moves leaves its old group before it enters its new one.
Result<ChangeStream> ReadChanges(const Table& table, const CommitSpan& span, const ChangeRead& read);

// Keeps the rows for which `classify` gives a kind.
Result<ChangeBatch> SelectRows(const ChangeBatch& batch,
                               const std::function<std::optional<RowKind>(uint32_t row)>& classify);

}  // namespace aglet::hudi
