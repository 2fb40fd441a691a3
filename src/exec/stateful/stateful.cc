#include "exec/stateful/stateful.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "exec/stateful/keyed_operator.h"

namespace aglet::exec {

size_t ShardsFor(int threads, int64_t memory_bytes) {
  constexpr int64_t kLeastShardBytes = int64_t{8} << 20;
  if (threads == 1) return 1;
  // With twice as many as threads, each nearly always finds one that is free.
  const size_t affordable = std::clamp<int64_t>(memory_bytes / kLeastShardBytes, 1, kMostShards);
  return std::min(std::bit_ceil<size_t>(2 * threads), std::bit_floor(affordable));
}

std::vector<int> OtherColumns(size_t count, std::span<const int> columns) {
  std::vector<int> others(count);
  std::iota(others.begin(), others.end(), 0);
  for (const int column : columns) std::erase(others, column);
  return others;
}

Result<std::unique_ptr<Operator>> MakeStatefulOperator(const sql::PlanNode& node, const StatefulContext& context) {
  if (node.As<sql::Aggregate>() != nullptr) return MakeAggregate(node, context);
  if (node.As<sql::Join>() != nullptr) return MakeJoin(node, context);
  if (node.As<sql::SetOperation>() != nullptr) return MakeSetOperation(node, context);
  if (node.As<sql::Limit>() != nullptr) return MakeLimit(node, context);
  if (const auto* top = node.As<sql::TopRows>()) {
    if (top->rows <= 0) return MakeCountingLimit(sql::Limit());
    return MakeTopRows(node.columns, *top, 0, context);
  }
  if (node.As<sql::Over>() != nullptr) return MakeOver(node, context);
  return Status::NotImplemented("ORDER BY on an endless source needs a LIMIT");
}

}  // namespace aglet::exec
