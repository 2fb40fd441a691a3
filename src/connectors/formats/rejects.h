#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/result.h"
#include "base/table_definition.h"

namespace aglet::formats {

// The file in which a source keeps what it could not read. It is made when the first is added. Safe from any thread.
class Rejects {
 public:
  static constexpr std::string_view kPathOption = "aglet.rejects.path";

  static Result<std::unique_ptr<Rejects>> Open(const TableDefinition& table);
  virtual ~Rejects() = default;

  // `place` names the topic, partition and offset, or the file and line.
  virtual Status Add(std::string_view place, std::string_view content, const Status& cause) = 0;
  // Makes what was added durable. A reader calls it before it gives a batch whose position lies past a reject.
  virtual Status Sync() = 0;
  virtual int64_t count() const = 0;
};

}  // namespace aglet::formats
