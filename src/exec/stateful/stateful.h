// The operators that remember rows, so that a change costs what it touches and not what they hold.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "exec/operator.h"
#include "sql/plan.h"

namespace aglet::exec {

struct StatefulContext {
  Runtime runtime;
  int64_t memory_bytes = 0;          // this operator's share
  Duration ttl{};                    // table.exec.state.ttl; zero keeps state for good
  std::vector<bool> input_retracts;  // for each input. A retraction carries its whole row
  int64_t all_bytes = INT64_MAX;     // the share of all operators in the process
  size_t shards = 1;                 // into which new state is divided, where it can be
};

size_t ShardsFor(int threads, int64_t memory_bytes);

// The first `count` columns but `columns`.
std::vector<int> OtherColumns(size_t count, std::span<const int> columns);

// For Aggregate, Join, TopRows, Over, Limit and the set operations but kUnionAll. What cannot be done incrementally is
// refused by name. A Limit does the work of a Sort below it, and takes that one's input. A lookup join keeps its second
// input, gives rows only for its first, and has no state to save. If the first retracts, the join gives each of its
// rows once, followed by a column of bytes: its packed partners, each of which is an encoded row after its size.
Result<std::unique_ptr<Operator>> MakeStatefulOperator(const sql::PlanNode& node, const StatefulContext& context);

// Goes before a sink that keeps one row for each `key`, when rows may share it or overtake each other: the sink is left
// with the latest row of each key that has not been retracted. `unstable` columns, such as NOW(), may differ between a
// row and its retraction.
Result<std::unique_ptr<Operator>> MakeUpsertMaterializer(std::span<const Column> columns, std::vector<int> key,
                                                         StatefulContext context, std::span<const int> unstable = {});

struct StabilizerOptions {
  std::vector<int> unstable;
  std::vector<int> identity;             // columns past the named ones that tell the input's rows apart
  std::optional<sql::WindowEnd> window;  // of the next step, with which it forgets a row
  bool only_if_restored = false;         // it does nothing unless its saved state has entries
};

// Passes its input on, but gives a retraction the unstable values with which its row went by, so that a step that keeps
// rows finds it. The input begins with `columns`.
std::unique_ptr<Operator> MakeStabilizer(std::span<const Column> columns, const StabilizerOptions& options,
                                         StatefulContext context);

// Likewise for the packed partners in the last of `columns`, which it keeps by `key`. A retraction whose row it has not
// seen keeps its own.
std::unique_ptr<Operator> MakePartnerMemory(std::span<const Column> columns, std::vector<int> key,
                                            const StatefulContext& context);

// Makes exact changes of those that only say what a key's row now is, or that come twice: it keeps each key's row, and
// retracts that. The input begins with `columns`, and may have more for the key. The last `unkept` of `columns` are
// of the key, and are not kept with the row.
std::unique_ptr<Operator> MakeNormalizer(std::span<const Column> columns, std::vector<int> key,
                                         const StatefulContext& context, size_t unkept = 0);

}  // namespace aglet::exec
