#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/key_hash.h"
#include "base/sink.h"
#include "verify/mirror.h"

namespace aglet::exec {
struct Dataflow;
}

namespace aglet::verify {

// Reads a mirror's source through its INSERT, and so gives rows as the table would store them.
class SourceRows {
 public:
  // With the hash of each row's record key.
  using Visit = std::function<Status(const ChangeBatch&, std::vector<KeyHash>)>;

  // The arguments must outlive it. Refuses a table whose key is not its source's.
  static Result<SourceRows> Open(const Mirror& mirror, const hudi::WritePlan& plan, const Positions& stored,
                                 std::stop_token stop);

  // Whether the INSERT goes on following the source, and so keeps a position.
  bool endless() const { return endless_; }
  // Why the source's changes cannot be read, if they cannot. There are then none.
  const Status& unfollowed() const { return unfollowed_; }

  // The INSERT's among a table's positions.
  std::optional<std::string> PositionIn(const Positions& stored) const;
  // Where the source is now, as the INSERT would store it.
  Result<NamedPosition> Now() const;

  // Each row once, as it is at some moment of this call. It visits from several threads.
  Status Load(const Visit& visit) const;
  // The changes from a position up to now, in order. Returns the position after them.
  Result<std::string> Changes(const std::string& since, const Visit& visit) const;

 private:
  SourceRows(const Mirror& mirror, const hudi::WritePlan& plan, std::stop_token stop)
      : mirror_(&mirror), plan_(&plan), stop_(std::move(stop)) {}

  // Without a `startup_mode`, the source is as the script has it. With one, it is resumed from `stored`.
  Result<std::unique_ptr<exec::Dataflow>> Start(const std::string& startup_mode = "", const Positions& stored = {},
                                                std::string* name = nullptr) const;
  Status Read(exec::Dataflow& flow, const Stage& stage, const Visit& visit) const;
  Status Give(const ChangeBatch& given, const Visit& visit) const;

  const Mirror* mirror_;
  const hudi::WritePlan* plan_;
  std::stop_token stop_;
  bool endless_ = false;
  Status unfollowed_;
  std::string name_;  // of the position
};

}  // namespace aglet::verify
