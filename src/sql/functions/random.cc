// RAND and RAND_INTEGER.
#include <bit>
#include <mutex>
#include <random>

#include "sql/functions/function.h"
#include "sql/sequences.h"

namespace aglet::sql {
namespace {

// java.util.Random, whose sequence for a seed is specified.
class JavaRandom {
 public:
  static uint64_t StateFor(uint64_t seed) { return seed ^ kMultiplier; }

  explicit JavaRandom(uint64_t& state) : state_(state) {}

  double NextReal() {
    const int64_t high = Next(26);
    return static_cast<double>((high << 27) + Next(27)) * 0x1p-53;
  }

  Result<int64_t> NextBelow(int64_t bound) {
    if (bound <= 0 || bound > INT32_MAX) return Status::Invalid("the bound must be a positive INT");
    int64_t bits = Next(31);
    if (std::has_single_bit(static_cast<uint64_t>(bound))) return bound * bits >> 31;
    while (bits - bits % bound + bound - 1 > INT32_MAX) bits = Next(31);
    return bits % bound;
  }

 private:
  static constexpr uint64_t kMultiplier = 0x5DEECE66D;

  int64_t Next(int bits) {
    state_ = (state_ * kMultiplier + 11) & ((uint64_t{1} << 48) - 1);
    return static_cast<int64_t>(state_ >> (48 - bits));
  }

  uint64_t& state_;
};

JavaRandom Unseeded() {
  thread_local uint64_t state = uint64_t{std::random_device()()} << 16 ^ std::random_device()();
  return JavaRandom(state);
}

// A constant seed starts one sequence, which goes on from batch to batch. Any other starts one in each row.
class Seeded {
 public:
  explicit Seeded(const Call& call) {
    const Expression& seed = call.operands[0];
    if (seed.kind != Expression::Kind::kConstant || seed.value.is_null()) return;
    lock_ = std::unique_lock(call.sequences->mutex);
    kept_ = &call.sequences->states.try_emplace(&seed, JavaRandom::StateFor(seed.value.integer())).first->second;
  }

  JavaRandom For(int64_t seed) {
    fresh_ = JavaRandom::StateFor(seed);
    return JavaRandom(kept_ != nullptr ? *kept_ : fresh_);
  }

 private:
  std::unique_lock<std::mutex> lock_;
  uint64_t* kept_ = nullptr;
  uint64_t fresh_ = 0;
};

Result<Vector> SeededReal(const Call& call) {
  Seeded random(call);
  return Map(call, [&](int64_t seed) { return random.For(seed).NextReal(); });
}

Result<Vector> SeededInteger(const Call& call) {
  Seeded random(call);
  return Map(call, [&](int64_t seed, int64_t bound) { return random.For(seed).NextBelow(bound); });
}

constexpr Function kFunctions[] = {
    {"RAND() DOUBLE", EachRow<[] { return Unseeded().NextReal(); }>, Timing::kRandom},
    {"RAND(integer) DOUBLE", SeededReal, Timing::kRandom},
    {"RAND_INTEGER(integer) INT", EachRow<[](int64_t bound) { return Unseeded().NextBelow(bound); }>, Timing::kRandom},
    {"RAND_INTEGER(integer, integer) INT", SeededInteger, Timing::kRandom},
};

}  // namespace

std::span<const Function> RandomFunctions() { return kFunctions; }

}  // namespace aglet::sql
