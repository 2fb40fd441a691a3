#include <fmt/format.h>

#include <set>
#include <utility>

#include "simulation/programs.h"
#include "simulation/simulation.h"

namespace aglet::simulation {
namespace {

using namespace std::chrono_literals;
using enum Service;

// What is done to one call, by its number.
struct Injection {
  int call = -1;
  Fault fault;
  bool pauses = false;
};

Status Commit(Process& process, Model& model, int batches, int job_number = 0) {
  Job job(process, model, job_number);
  ARROW_RETURN_NOT_OK(job.Open());
  for (; batches > 0; --batches) ARROW_RETURN_NOT_OK(job.Step());
  return Status::OK();
}

Status Serve(Process& process, const Model& model, std::initializer_list<Service> services) {
  ARROW_ASSIGN_OR_RAISE(hudi::Committer committer, OpenForServices(process));
  for (const Service service : services) ARROW_RETURN_NOT_OK(RunService(committer, model.setting(), service));
  return Status::OK();
}

// Brings the table to where the operation has work to do.
Status Prepare(Operation operation, World& world, Model& model) {
  Process process(world, "setup");
  if (operation == Operation::kCreate) return Status::OK();
  if (operation == Operation::kLoad) return Commit(process, model, 0);
  ARROW_RETURN_NOT_OK(Commit(process, model, kLoadBatches + 1));
  if (operation == Operation::kClean) return Serve(process, model, {kPlanCompaction, kRunPlans});
  if (operation == Operation::kArchive) {
    ARROW_RETURN_NOT_OK(Serve(process, model, {kArchive, kPlanCompaction, kRunPlans, kClean}));
    return Commit(process, model, 1);
  }
  if (operation != Operation::kRollBack) return Status::OK();
  // It dies with its files written, just short of deciding its commit.
  world.adversary = [](const Call& call) {
    const bool decides = call.kind == Call::kCreateIfAbsent && call.path.starts_with(hudi::kAgletFolder);
    return Fault{decides ? Fault::kCrash : Fault::kNone};
  };
  return Commit(process, model, 1).ok() ? Status::Invalid("the commit did not fail") : Status::OK();
}

Status Perform(Operation operation, Process& process, Model& model) {
  switch (operation) {
    case Operation::kCreate:
    case Operation::kRollBack: return Commit(process, model, 0);
    case Operation::kLoad:
    case Operation::kUpsert:
    case Operation::kSaveState: return Commit(process, model, 1);
    case Operation::kCompact: return Serve(process, model, {kPlanCompaction, kRunPlans});
    case Operation::kCluster: return Serve(process, model, {kPlanClustering, kRunPlans});
    case Operation::kClean: return Serve(process, model, {kClean});
    case Operation::kArchive: break;
  }
  return Serve(process, model, {kArchive});
}

// A successor comes when only the lock has lapsed, and commits if it may. Or it comes later, and does what others can
// do to all that the paused process knew: in two rounds, that is also cleaned and archived.
Status TakeOver(World& world, Model& model, int rounds) {
  world.Wait(rounds == 0 ? 90s : 600s);
  Process process(world, "successor");
  if (rounds == 0) {
    std::ignore = Commit(process, model, 1);
    return Status::OK();
  }
  Job job(process, model, 0);
  ARROW_RETURN_NOT_OK(job.Open());
  const auto serve = [&](std::initializer_list<Service> services) {
    for (const Service service : services) ARROW_RETURN_NOT_OK(RunService(job.committer(), model.setting(), service));
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(serve({kRunPlans}));
  ARROW_RETURN_NOT_OK(job.Step());
  if (rounds == 1) return serve({kArchive});
  ARROW_RETURN_NOT_OK(serve({kArchive, kPlanClustering, kRunPlans, kClean}));
  ARROW_RETURN_NOT_OK(job.Step());
  return serve({kArchive});
}

// With it, the batch that a sweep writes deletes a row and moves another, and those around it are not empty.
uint64_t RichRowsSeed() {
  for (Setting setting;; ++setting.rows_seed) {
    const auto before = BatchAt(setting, 0, kLoadBatches);
    const auto swept = BatchAt(setting, 0, kLoadBatches + 1);
    if (before.empty() || swept.empty() || BatchAt(setting, 0, kLoadBatches + 2).empty()) continue;
    const Row& last = swept.back().row;
    const bool moves = last.id < int64_t{2} * kLoadBatches && last.partition != last.id % setting.partitions;
    if (moves && swept.front().deletes && swept.front().row.id == before.back().row.id) return setting.rows_seed;
  }
}

class Sweeper {
 public:
  Sweeper(const Sweep& sweep, const RunOptions& options, Tally& tally)
      : sweep_(sweep),
        options_(options),
        tally_(tally),
        disk_(sweep.store),
        model_({.store = sweep.store,
                .type = sweep.type,
                .version = sweep.version,
                .stateful = sweep.operation == Operation::kSaveState,
                .rows_seed = RichRowsSeed()}) {}

  Status Run() {
    {
      World world(0, disk_, kStartOfTime);
      Watch(world, model_);
      ARROW_RETURN_NOT_OK(Prepare(sweep_.operation, world, model_) & model_.verdict());
      disk_ = world.disk();
    }
    ARROW_RETURN_NOT_OK(Try({}));
    const std::vector<Call::Kind> calls = calls_;
    for (int n = 0; n < std::ssize(calls); ++n) {
      for (const Injection& injection : InjectionsAt(n, {calls[n]})) ARROW_RETURN_NOT_OK(Try(injection));
    }
    return Status::OK();
  }

 private:
  std::vector<Injection> InjectionsAt(int n, const Call& call) const {
    if (sweep_.pauses) {
      if (!call.changes()) return {{n, {}, true}};
      return {{n, {}, true}, {n, {Fault::kCrash, true}, true}};
    }
    std::vector<Injection> all = {{n, {Fault::kError}}};
    // To die at a call that changes nothing is to die at the next that does.
    if (!call.changes()) return all;
    all.insert(all.end(), {{n, {Fault::kError, true}}, {n, {Fault::kCrash}}, {n, {Fault::kCrash, true}}});
    if (call.needs_space()) all.push_back({n, {Fault::kFullDisk}});
    if (sweep_.store != StoreKind::kLocal) return all;
    all.insert(all.end(),
               {{n, {Fault::kPowerCut}}, {n, {Fault::kPowerCut, true, 50}}, {n, {Fault::kPowerCut, true, 100}}});
    return all;
  }

  Status Try(const Injection& injection) {
    for (int rounds = 0; rounds <= (injection.pauses ? 2 : 0); ++rounds) {
      const Status status = TryOnce(injection, rounds, nullptr);
      if (status.ok()) continue;
      recovered_.clear();
      if (options_.listener) std::ignore = TryOnce(injection, rounds, options_.listener);
      return Annotate(status, fmt::format("{} ({}), call {}", kOperationNames[static_cast<int>(sweep_.operation)],
                                          model_.setting().ToString(), injection.call));
    }
    return Status::OK();
  }

  Status TryOnce(const Injection& injection, int rounds, const decltype(RunOptions::listener)& listener) {
    Model model = model_;
    World world(1, disk_, kStartOfTime + 1h);
    Watch(world, model);
    world.sabotage = options_.sabotage;
    world.listener = listener;
    calls_.clear();
    bool taken_over = false;
    world.adversary = [&](const Call& call) {
      if (taken_over) return Fault{};
      calls_.push_back(call.kind);
      if (std::ssize(calls_) - 1 != injection.call) return Fault{};
      if (injection.pauses) {
        taken_over = true;
        if (const Status status = TakeOver(world, model, rounds); !status.ok()) model.Fail(status.message());
        taken_over = false;
      }
      return injection.fault;
    };
    Process process(world, "victim");
    const Status performed = Perform(sweep_.operation, process, model);
    if (injection.call < 0) ARROW_RETURN_NOT_OK(performed);
    ++tally_[performed.ok() ? "runs that succeeded" : "runs that failed"];
    // What was acknowledged must outlast this too.
    if (performed.ok() && !injection.pauses) world.CutPower(0);
    // Many faults leave the same behind.
    if (recovered_.emplace(world.disk().Fingerprint(), model.LeastPosition(0)).second) {
      ++tally_["recoveries"];
      const size_t before = model.latest();
      Recover(world, model, 1);
      if (model.latest() > before + 1) ++tally_["commits finished by a successor"];
    }
    return model.verdict();
  }

  Sweep sweep_;
  const RunOptions& options_;
  Tally& tally_;
  Disk disk_;
  Model model_;
  std::vector<Call::Kind> calls_;  // of the latest run
  std::set<std::pair<uint64_t, int>> recovered_;
};

}  // namespace

std::vector<Sweep> SweepsOf(Operation operation, bool pauses) {
  std::vector<Sweep> sweeps;
  for (const StoreKind store : {StoreKind::kLocal, StoreKind::kObjectStore, StoreKind::kHdfs}) {
    for (const hudi::TableType type : {hudi::TableType::kMergeOnRead, hudi::TableType::kCopyOnWrite}) {
      if (operation == Operation::kCompact && type == hudi::TableType::kCopyOnWrite) continue;
      for (const int version : {6, 9}) sweeps.push_back({operation, store, type, version, pauses});
    }
  }
  return sweeps;
}

Status RunSweep(const Sweep& sweep, const RunOptions& options, Tally& tally) {
  return Sweeper(sweep, options, tally).Run();
}

}  // namespace aglet::simulation
