// One field of a partition path: from a column's values to folder names, and back.
#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/date_pattern.h"
#include "base/result.h"
#include "base/types.h"
#include "hudi/format/keys.h"
#include "hudi/format/value_range.h"

namespace aglet::hudi {

// The timestamp generator's settings in `options`, under their present names, completed as Flink would for the type.
std::map<std::string, std::string> TimestampSettings(const KeyOptions& options, const SqlType& type);

class PartitionField {
 public:
  // `as_time`: the timestamp generator formats it.
  static Result<PartitionField> Make(Column column, bool as_time, const KeyOptions& options);

  const std::string& name() const { return column_.name; }

  // The field's part of each row's path. Unlike whole paths, these may repeat, and always have indices.
  Result<PartitionPaths> Spell(const std::shared_ptr<arrow::Array>& values) const;

  // How many folders its part spans, and whether a "/" in a value can add more.
  int levels() const { return levels_; }
  bool may_add_levels() const;
  // The values behind its part of a path, which may go on below if `is_prefix`.
  ValueRange Range(std::string_view part, bool is_prefix) const;

 private:
  struct TimeFormat {
    DatePattern output;
    absl::TimeZone output_zone;
    std::vector<DatePattern> inputs;  // for text
    absl::TimeZone input_zone;
    int64_t unit_nanos = 0;  // for numbers
  };

  PartitionField() = default;
  static Result<TimeFormat> MakeTimeFormat(const SqlType& type, const KeyOptions& options);
  Result<std::shared_ptr<arrow::Array>> ToMillis(const std::shared_ptr<arrow::Array>& values) const;
  ValueRange TimeRange(std::string_view text) const;

  Column column_;
  std::string prefix_;  // "name=" in Hive style
  std::string default_partition_;
  bool url_encode_ = false;
  int levels_ = 1;
  std::optional<TimeFormat> time_;
};

}  // namespace aglet::hudi
