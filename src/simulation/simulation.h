// Runs the production code that keeps tables on a store in memory, under faults, and holds it to a plain map.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "simulation/model.h"
#include "simulation/world.h"

namespace aglet::simulation {

struct RunOptions {
  Sabotage sabotage = Sabotage::kNone;
  std::function<void(std::string_view line)> listener;  // of the trace
};

// How often each thing happened, which shows that the runs reach what they are meant to.
using Tally = std::map<std::string, int64_t, std::less<>>;

struct Outcome {
  Status verdict;
  uint64_t trace = 0;
};

// One random history: jobs, services and a reader side by side, with a few faults. The seed decides everything.
Outcome RunHistory(uint64_t seed, const RunOptions& options, Tally& tally);

enum class Operation { kCreate, kLoad, kUpsert, kSaveState, kCompact, kCluster, kClean, kArchive, kRollBack };
inline constexpr std::array<std::string_view, 9> kOperationNames = {"create",  "load",  "upsert",  "state",   "compact",
                                                                    "cluster", "clean", "archive", "rollback"};

struct Sweep {
  Operation operation;
  StoreKind store;
  hudi::TableType type;
  int version;
  // In place of faults, the process is paused while others commit, run every service and archive all that it knew.
  bool pauses = false;
};

// For both table types, both timeline layouts and each kind of store.
std::vector<Sweep> SweepsOf(Operation operation, bool pauses);

// Runs the operation once for each of its storage calls and each fault that this call can have, recovering after each.
// Returns the first failure, whose trace goes to the listener.
Status RunSweep(const Sweep& sweep, const RunOptions& options, Tally& tally);

}  // namespace aglet::simulation
