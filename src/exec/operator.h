// A step between sources and a sink.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "base/change_batch.h"
#include "base/clock.h"
#include "base/result.h"

namespace aglet::exec {

// Hands a batch to the next step. An empty one is ignored.
using Emit = std::function<Status(ChangeBatch)>;

struct Times {
  TimePoint now;
  // The least watermark of the inputs, in milliseconds of the time column, if all have one. It never falls.
  std::optional<int64_t> watermark;
  bool ended = false;  // no input will give another row
  bool idle = false;   // none has given one for so long that it no longer holds others' time back
  // Every source has given what it held at the start. Those rows come in no order, so no watermark rises until then.
  bool caught_up = true;
};

class OperatorState;

// What an operator remembers, divided by key into a power of two of shards.
class DividedState {
 public:
  virtual ~DividedState() = default;

  // Each may be used by another thread.
  virtual std::vector<OperatorState*> shards() = 0;
  // Before the first row: makes it have as many as the state that is to be restored. False if it cannot.
  virtual bool Divide(size_t count) = 0;
};

// One shard, or all of an operator that has no others, as entries that a commit saves. A batch of them has two binary
// columns, `key` and `value`, in which NULL removes the key. What they mean is stored for good: see docs/on-disk.md.
class OperatorState : public DividedState {
 public:
  std::vector<OperatorState*> shards() final { return {this}; }
  bool Divide(size_t count) final { return count == 1; }

  // About how many there are.
  virtual int64_t entries() const = 0;
  // Gives those that have changed since the last call or Restore, or all. No key comes twice.
  virtual Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) = 0;
  // Before the first row, with the batches that Export gave, in their order.
  virtual Status Restore(const arrow::RecordBatch& entries) = 0;
};

class Operator {
 public:
  // The order of the saved states. A kind of step that is new comes last, and so fits what was saved without it.
  enum class Saved { kFirst, kWithWindowStabilizers, kWithPartnerMemories };

  virtual ~Operator() = default;

  // Whether Push may be called from several threads at once.
  virtual bool concurrent() const { return false; }
  // Whether it may give other kinds than inserts.
  virtual bool retracts() const = 0;
  // Whether it also may when an input does.
  virtual bool passes_retractions() const { return false; }

  // Takes a batch that has rows. The changes of one source key come in their order.
  virtual Status Push(int input, ChangeBatch batch, const Emit& emit) = 0;
  // The same for inserts whose order means nothing, such as those of a table that several readers share.
  virtual Status PushUnordered(int input, ChangeBatch batch, const Emit& emit) {
    return Push(input, std::move(batch), emit);
  }

  // Before each commit, while no Push runs, and after the steps below have advanced. It gives all that it has held
  // back and all that the times make due, so that its state alone says what is still to come.
  virtual Status Advance(const Times& /*times*/, const Emit& /*emit*/) { return Status::OK(); }

  // Of its output, after Advance.
  virtual std::optional<int64_t> watermark(const Times& inputs) const { return inputs.watermark; }
  virtual bool idle(const Times& inputs) const { return inputs.idle; }

  // Whether it will let no more rows through.
  virtual bool satisfied() const { return false; }

  virtual DividedState* state() { return nullptr; }
  virtual Saved saved() const { return Saved::kFirst; }
};

}  // namespace aglet::exec
