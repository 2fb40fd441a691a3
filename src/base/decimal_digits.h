#pragma once

namespace aglet {

// Flink's limit, and what 128 bits hold.
constexpr int kMaxDecimalDigits = 38;

}  // namespace aglet
