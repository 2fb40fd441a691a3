#include "verify/repair.h"

#include <absl/strings/str_join.h>

#include <utility>

#include "hudi/services/maintainer.h"
#include "hudi/services/mending.h"
#include "hudi/write/table_setup.h"
#include "hudi/write/table_writer.h"

namespace aglet::verify {
namespace {

using namespace std::chrono_literals;

// Long enough for a waiting job to get the lock.
constexpr Duration kPause = 100ms;
// For another writer's compaction of the same files.
constexpr Duration kPatience = 10min;

}  // namespace

Result<Repair> Repair::Begin(const Sides& sides, const Snapshot& snapshot) {
  if (!snapshot.other_positions.empty()) {
    return Status::Invalid("a repair would remove the rows of the other INSERTs that fill the table: ",
                           absl::StrJoin(snapshot.other_positions, ", "),
                           ". If they are no longer run, forget them with `aglet reset --position`");
  }
  ARROW_ASSIGN_OR_RAISE(auto committer, hudi::OpenForWriting(sides.mirror.storage, sides.mirror.settings.runtime));
  return Repair(sides, snapshot, std::move(committer));
}

Result<std::string> Repair::CurrentPosition() const {
  const std::optional<std::string> stored = sides_->source.PositionIn(committer_.ledger().positions);
  if (stored.has_value() != snapshot_->position_is_stored) {
    return Status::Invalid("the job was started or reset during the repair; run that again");
  }
  if (stored) return *stored;
  ARROW_ASSIGN_OR_RAISE(const bool changed, RowsMayDiffer(unchanged_since_, committer_.table()));
  if (changed) {
    return Status::Invalid("a writer that stores no position, such as Flink, is at work on the table; stop it first");
  }
  return snapshot_->position.value;
}

Status Repair::MendSome(TrueRows& truth, hudi::KeySet& keys) {
  ARROW_ASSIGN_OR_RAISE(const std::string position, CurrentPosition());
  ARROW_ASSIGN_OR_RAISE(const hudi::TableSchemaPtr schema, committer_.table().Schema());
  ARROW_ASSIGN_OR_RAISE(const bool covers, schema ? Covers(*sides_->plan.schema, *schema) : true);
  if (!covers) return Status::Invalid("the table's columns changed during the repair; run that again");
  ARROW_ASSIGN_OR_RAISE(const std::vector<RecordBatchPtr> rows, truth.At(position));
  ARROW_RETURN_NOT_OK(MendKeys(committer_, sides_->plan, sides_->mirror.files, keys, rows));
  unchanged_since_ = committer_.table();
  return Status::OK();
}

Status Repair::RunPendingPlans() {
  for (const hudi::Action action : {hudi::Action::kCompaction, hudi::Action::kClustering}) {
    ARROW_ASSIGN_OR_RAISE(const auto times, PendingPlans(committer_.table(), action));
    for (const std::string& time : times) {
      ARROW_RETURN_NOT_OK(RunPlan(committer_, action, time, sides_->mirror.files, sides_->stop));
    }
  }
  return Status::OK();
}

Status Repair::Mend(TrueRows& truth) {
  Clock& clock = *committer_.runtime().clock;
  hudi::KeySet keys = truth.keys();
  for (TimePoint progressed = clock.Now(); !keys.empty();) {
    ARROW_RETURN_NOT_OK(truth.CatchUp());
    Status status = committer_.Locked([&] { return MendSome(truth, keys); });
    if (status.ok()) progressed = clock.Now();
    if (IsConflict(status) && clock.Now() - progressed < kPatience) {
      status = RunPendingPlans();
      if (IsConflict(status)) status = Status::OK();
    }
    ARROW_RETURN_NOT_OK(status);
    if (!keys.empty()) clock.Sleep(kPause);
  }
  return Status::OK();
}

Result<bool> Repair::StorePosition() {
  if (snapshot_->position_is_stored || !sides_->source.endless()) return false;
  ARROW_RETURN_NOT_OK(committer_.Locked([&] {
    ARROW_RETURN_NOT_OK(CurrentPosition());
    hudi::Ledger ledger = committer_.ledger();
    ledger.positions[snapshot_->position.name] = snapshot_->position.value;
    const std::vector<hudi::Instant> writes = committer_.table().timeline().CompletedWrites();
    if (!writes.empty()) ledger.instant = writes.back().time;
    return committer_.Record(std::move(ledger));
  }));
  return true;
}

}  // namespace aglet::verify
