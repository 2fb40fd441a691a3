// Sinks that keep nothing, neither rows nor positions.
#pragma once

#include <cstdio>
#include <functional>
#include <memory>
#include <string_view>

#include "base/sink.h"

namespace aglet {

// Discards everything. The base of the sinks that only pass rows on.
class TransientSink : public Sink {
 public:
  const Positions& positions() const override { return positions_; }
  Status BeginStage(StageKind, int, const std::string&) override { return Status::OK(); }
  Status Write(int, const ChangeBatch&) override { return Status::OK(); }
  Result<CommitSummary> Commit(const std::optional<NamedPosition>&) override { return CommitSummary{}; }
  Status Finish(bool) override { return Status::OK(); }

 private:
  Positions positions_;
};

Result<std::unique_ptr<Sink>> OpenBlackholeSink(const WriteRequest& request);
// Prints lines such as +I[1, a].
Result<std::unique_ptr<Sink>> OpenPrintSink(const WriteRequest& request);

// What takes those lines, from any thread; at first, Print. Set it while no job runs.
using PrintHandler = std::function<Status(std::FILE*, std::string_view)>;
void SetPrintHandler(PrintHandler handler);

// Writes and flushes `text` in one piece. Cancelled if nobody reads the pipe any more.
Status Print(std::FILE* stream, std::string_view text);

}  // namespace aglet
