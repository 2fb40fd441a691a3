// What a pipeline stores with each commit of a table. It has one name, however often the table's job is planned anew.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/sink.h"
#include "pipeline/table_pattern.h"

namespace aglet::pipeline {

struct Record {
  struct Source {
    std::string transform;  // Transform::Identity
    std::string name;       // as the source calls its position
    std::string position;   // empty if it was read once, without the binlog
  };

  std::map<TableName, Source> sources;
  // The table is not expected to equal its sources, as it began without a first load or keeps rows that they have lost.
  // Loading it again would change that, so only the user may ask for it.
  bool partial = false;

  static Result<std::optional<Record>> Find(const Positions& positions);
  NamedPosition ToPosition() const;
};

}  // namespace aglet::pipeline
