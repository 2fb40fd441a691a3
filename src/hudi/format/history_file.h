// One Parquet file of the history, whose rows are HoodieLSMTimelineInstant records.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "storage/storage.h"

namespace aglet::hudi {

// Empty stands for null.
struct HistoryRow {
  std::string time;
  std::string completion_time;
  std::string action;
  std::string metadata;  // the content of the completed file
  std::string plan;      // and of the requested one
};

using HistoryRowSink = std::function<Status(HistoryRow)>;

enum class HistoryColumns { kInstant = 3, kAndMetadata = 4, kAll = 5 };  // how many of the fields above

Status ReadHistoryFile(Storage& storage, std::string_view path, HistoryColumns columns, const HistoryRowSink& sink);

// The content of a file of the rows that `produce` gives to its sink.
Result<std::string> EncodeHistoryFile(const std::function<Status(const HistoryRowSink&)>& produce);

}  // namespace aglet::hudi
