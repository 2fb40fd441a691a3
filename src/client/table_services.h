// The public API for looking after a Hudi table, beside its writers or without any. What is done goes to base/log.h.
#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <stop_token>
#include <string>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet {

class Fleet;

struct TableRequest {
  std::string path;
  Options options;                     // the Hudi connector's, for services
  Options settings;                    // as SET gives them
  std::stop_token stop;                // leaves an unfinished plan for the next run, and fails the call as Cancelled
  std::shared_ptr<const Fleet> fleet;  // if given, it writes the files of compactions and clusterings
};

// Which plans to make and carry out.
struct PlanChoice {
  bool schedule = false;
  bool newest_first = false;
  int64_t most_plans = INT64_MAX;
  std::vector<std::string> instants;  // if any, only these
};

// Each returns whether there was anything to do. The first two then clean and archive, as far as the options allow.
Result<bool> CompactTable(const TableRequest& request, const PlanChoice& choice);
Result<bool> ClusterTable(const TableRequest& request, const PlanChoice& choice);
Result<bool> CleanTable(const TableRequest& request);

Result<nlohmann::ordered_json> InspectTable(const TableRequest& request);

// Forgets the named source positions, or all if none is named, so that their jobs load from the start.
Result<bool> ForgetPositions(const TableRequest& request, const std::vector<std::string>& names);
// Removes all rows and forgets all positions, in one commit.
Result<bool> EmptyTable(const TableRequest& request);
// Drops the table's ordering field, so that the latest change to a key always wins.
Result<bool> FollowSourceOrder(const TableRequest& request);

}  // namespace aglet
