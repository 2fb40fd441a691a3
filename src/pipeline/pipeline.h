// The public API for pipelines. Notices arrive through base/log.h.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/options.h"
#include "base/result.h"
#include "client/status.h"

namespace aglet::pipeline {

struct PipelineOptions {
  std::string file;  // for messages
  Options settings;  // SET keys, which win over the file's
  bool until_caught_up = false;
  std::string reload;  // a pattern of the tables whose rows are to be replaced, whatever they hold
};

// A job for each table, which is planned anew whenever its MySQL tables change.
class Pipeline {
 public:
  // Touches no server.
  static Result<std::unique_ptr<Pipeline>> Make(std::string_view yaml, const PipelineOptions& options);
  virtual ~Pipeline() = default;

  // The script that it stands for, with the tables as they are now and secrets masked.
  virtual Result<std::string> ToSql() = 0;

  // Until Stop, or until no table has more to do. An outage stops all tables. One that cannot go on for a reason of its
  // own halts alone, and is an error only at the end.
  virtual Status Run() = 0;

  // These are safe from any thread.
  virtual void Stop() = 0;
  // With one job for each table, whose counts go on when it is planned anew.
  virtual StatusSnapshot Snapshot() const = 0;
};

}  // namespace aglet::pipeline
