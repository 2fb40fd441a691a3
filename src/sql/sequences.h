#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "sql/expression.h"

namespace aglet::sql {

// Where each seeded random call of one Evaluator stands, by the operand that is its seed.
struct Sequences {
  std::mutex mutex;
  std::map<const Expression*, uint64_t> states;
};

}  // namespace aglet::sql
