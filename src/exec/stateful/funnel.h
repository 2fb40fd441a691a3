#pragma once

#include <functional>
#include <memory>

#include "exec/stateful/stateful.h"

namespace aglet::exec {

using MakeStep = std::function<std::unique_ptr<Operator>(const StatefulContext&)>;

// Puts several threads to work on an operator that has no keys. Its rows are dealt among the shards of `parts`, which
// hold nearly all of the state, and `last` makes the result of what those give. State that has one shard, as it does
// on one thread, is that of `whole`. Otherwise the first shard is that of `last`.
std::unique_ptr<Operator> MakeFunnel(const StatefulContext& context, MakeStep whole, MakeStep parts, MakeStep last);

}  // namespace aglet::exec
