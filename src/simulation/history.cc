#include <fmt/format.h>

#include <array>
#include <utility>

#include "hudi/format/file_names.h"
#include "simulation/programs.h"
#include "simulation/simulation.h"

namespace aglet::simulation {
namespace {

using namespace std::chrono_literals;

// What a file shows to have been begun, by a part of its name.
constexpr std::array<std::pair<std::string_view, const char*>, 6> kMilestones = {{
    {".compaction.inflight", "compactions"},
    {".clustering.inflight", "clusterings"},
    {".replacecommit.inflight", "clusterings"},
    {".clean.inflight", "cleans"},
    {".rollback.inflight", "rollbacks"},
    {"inventory.json", "archivals"},
}};

Setting RandomSetting(uint64_t seed) {
  std::mt19937_64 random(~seed);
  const auto pick = [&]<typename T>(std::initializer_list<T> values) {
    return values.begin()[random() % values.size()];
  };
  using enum Setting::Writing;
  using enum StoreKind;
  using enum hudi::TableType;
  return {.store = pick({kLocal, kLocal, kObjectStore, kHdfs}),
          .type = pick({kCopyOnWrite, kMergeOnRead, kMergeOnRead}),
          .version = pick({5, 6, 6, 8, 9, 9}),
          .writing = pick({kUpsert, kUpsert, kUpsert, kBuckets, kAppend}),
          .partitions = pick({0, 1, 2, 2}),
          .stateful = pick({false, false, false, true}),
          .small_groups = pick({false, false, true}),
          .rows_seed = seed};
}

class History {
 public:
  History(uint64_t seed, const RunOptions& options, Tally& tally)
      : model_(RandomSetting(seed)),
        world_(seed, Disk(model_.setting().store), kStartOfTime),
        tally_(tally),
        steps_left_(world_.OneIn(16) ? 40 : 5 + world_.Below(8)),
        calls_per_fault_(15 << world_.Below(4)),
        jobs_(world_.OneIn(2) ? kJobs : 1) {
    Watch(world_, model_);
    world_.on_file = [this, watch = world_.on_file](std::string_view path, const std::string& bytes) {
      watch(path, bytes);
      for (const auto& [part, what] : kMilestones) {
        if (path.find(part) != std::string_view::npos) ++tally_[what];
      }
    };
    world_.sabotage = options.sabotage;
    world_.listener = options.listener;
    world_.adversary = [this](const Call& call) { return Decide(call); };
    world_.Note("world", model_.setting().ToString());
  }

  Outcome Run() {
    // With one job, the second writer is a copy of it.
    for (int writer = 0; writer < kJobs; ++writer) {
      AddActor(fmt::format("writer{}", writer), [=, this](Process& process) { return Write(process, writer % jobs_); });
    }
    AddActor("services", [this](Process& process) { return Serve(process); });
    world_.AddActor([this] { ReadThroughout(); });
    world_.Run();
    Recover(world_, model_, jobs_);
    tally_["storage calls"] += world_.calls();
    tally_["commits"] += static_cast<int64_t>(model_.latest());
    return {Annotate(model_.verdict(), model_.setting().ToString()), world_.trace()};
  }

 private:
  bool TakeStep() { return model_.verdict().ok() && steps_left_-- > 0; }

  // Mostly brief, so that processes overlap, and at times longer than a lease.
  void Idle() { world_.Wait(Duration(world_.Below(world_.OneIn(4) ? 200'000 : 300))); }

  // Its program is started again whenever it ends.
  void AddActor(const std::string& name, const std::function<Status(Process&)>& program) {
    ++working_;
    world_.AddActor([=, this] {
      for (Idle(); steps_left_ > 0 && model_.verdict().ok(); Idle()) {
        Process process(world_, name);
        const Status status = program(process);
        world_.Note(name, "ENDED", status.message());
        if (!status.ok() && !process.harmed()) ++tally_[IsConflict(status) ? "conflicts" : "other refusals"];
        if (!status.ok() && world_.OneIn(4)) --steps_left_;
      }
      --working_;
    });
  }

  Status Write(Process& process, int number) {
    Job job(process, model_, number);
    ARROW_RETURN_NOT_OK(job.Open());
    while (TakeStep()) {
      if (world_.OneIn(20)) return job.Write();
      ARROW_RETURN_NOT_OK(job.Step());
      if (world_.OneIn(4)) ARROW_RETURN_NOT_OK(RunSomeServices(job.committer()));
      Idle();
    }
    return Status::OK();
  }

  Status Serve(Process& process) {
    world_.WaitForCalls(world_.Below(200));
    ARROW_ASSIGN_OR_RAISE(hudi::Committer committer, OpenForServices(process));
    return TakeStep() ? RunSomeServices(committer) : Status::OK();
  }

  Status RunSomeServices(hudi::Committer& committer) {
    using enum Service;
    for (const auto& [service, percent] :
         {std::pair{kPlanCompaction, 50}, {kPlanClustering, 30}, {kRunPlans, 85}, {kClean, 50}, {kArchive, 60}}) {
      if (world_.Below(100) >= percent) continue;
      cleaners_ += service == kClean ? 1 : 0;
      const Status status = RunService(committer, model_.setting(), service);
      cleaners_ -= service == kClean ? 1 : 0;
      ARROW_RETURN_NOT_OK(status);
    }
    return Status::OK();
  }

  // It may fail only through a fault of its own, or when the cleaner, which here keeps nothing, takes its files.
  void ReadThroughout() {
    for (world_.WaitForCalls(world_.Below(200)); working_ > 0; world_.WaitForCalls(20 + world_.Below(250))) {
      Process process(world_, "reader");
      const int64_t cleaned = cleaned_;
      const Status status = ReadTable(process, model_);
      ++tally_[status.ok() ? "reads" : "failed reads"];
      if (!status.ok() && !process.harmed() && cleaned == cleaned_) model_.Fail("a read failed: " + status.message());
    }
  }

  Fault Decide(const Call& call) {
    world_.Wait(Duration(world_.OneIn(32) ? world_.Below(100) : world_.Below(2)));
    Fault fault;
    if (world_.OneIn(call.changes() ? calls_per_fault_ : 8 * calls_per_fault_)) fault = Disturb(call);
    const bool deletes_data = call.kind == Call::kDelete && !call.path.starts_with(hudi::kMetaFolder);
    if ((deletes_data && cleaners_ > 0) || call.path.ends_with(".clean.requested")) cleaned_ += call.changes() ? 1 : 0;
    return fault;
  }

  Fault Disturb(const Call& call) {
    const int choice = world_.Below(12);
    if (choice < 5) {
      ++tally_["pauses"];
      world_.Note("world", "PAUSES a process before", call.path);
      world_.WaitForCalls(world_.Below(32 << world_.Below(6)));
      // What a process does as it wakes is at its most harmful if it then cannot undo it.
      return world_.OneIn(4) ? Fault{Fault::kCrash, true} : Fault{};
    }
    if (choice == 5) {
      ++tally_["clocks set back"];
      world_.SetClockBack(Duration(world_.Below(world_.OneIn(2) ? 500 : 3'600'000)));
      return {};
    }
    const auto [kind, name] = std::array<std::pair<Fault::Kind, const char*>, 6>{
        {
            {Fault::kError, "errors"},
            {Fault::kError, "errors"},
            {Fault::kFullDisk, "full disks"},
            {Fault::kCrash, "crashes"},
            {Fault::kCrash, "crashes"},
            {Fault::kPowerCut, "power cuts"},
        }}.at(choice - 6);
    ++tally_[name];
    return {kind, world_.OneIn(2), 50 * world_.Below(3)};
  }

  Model model_;
  World world_;
  Tally& tally_;
  int steps_left_;
  int calls_per_fault_;
  int jobs_;
  int working_ = 0;
  int cleaners_ = 0;
  int64_t cleaned_ = 0;
};

}  // namespace

Outcome RunHistory(uint64_t seed, const RunOptions& options, Tally& tally) {
  ++tally["histories"];
  return History(seed, options, tally).Run();
}

}  // namespace aglet::simulation
