// What the reader of a table may do about changes to its definition, and why it stops when it cannot go on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/table_definition.h"

namespace aglet::mysql {

// Whoever plans the job knows these. They travel among the table's inherited options, which no script can set.
struct SchemaPolicy {
  // Declared columns whose values are only copied to the result, so that they may turn NULL when MySQL drops them.
  std::vector<std::string> copied;
  // The job stores its position, so after a Conflict it starts again where it was.
  bool restarts = false;
  // A position may be stored that tells what became of a declared column which MySQL lacks.
  bool may_resume = false;

  // The declaration was derived from the table, and is derived again when that changes.
  bool pipeline = false;
  std::string planned_for;  // the table's Fingerprint at the time
  // The result is not expected to equal the table, so rows that change unseen get only a warning.
  bool partial = false;

  static SchemaPolicy From(const TableDefinition& table);
  void AttachTo(TableDefinition& table) const;
};

enum class SchemaStop {
  kMissingColumn,  // at the start; SchemaPolicy::may_resume would put off the verdict
  kStalePlan,
  kRowsChanged,  // only loading the table again gives them
  kTruncated,
  kGone,
};

// An Invalid error that remembers its reason.
Status StopFor(SchemaStop reason, std::string message);
std::optional<SchemaStop> StopReason(const Status& status);

}  // namespace aglet::mysql
