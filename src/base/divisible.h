// Sources and sinks whose first load can be cut into shares, each read and written on an executor. Where these calls
// give NotImplemented, they have changed nothing, and the message says why the driver has to do the work itself.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "base/fleet.h"
#include "base/result.h"

namespace aglet {

struct Division {
  nlohmann::json common;
  std::vector<nlohmann::json> shares;  // together they give each row once
};

// These may throw on JSON that another DivisibleSource of the same table did not write.
class DivisibleSource {
 public:
  virtual ~DivisibleSource() = default;

  // On the driver, in place of the first NextStage.
  virtual Status CheckDivisible() const = 0;
  virtual Result<Division> Divide(const Fleet& fleet) = 0;
  // Moves Position past the load, given one receipt for each share, in order.
  virtual Status Absorb(std::span<const nlohmann::json> /*receipts*/) { return Status::OK(); }

  // In place of that, on one machine: the first stage may have a reader for each thread, where it otherwise has one so
  // as to keep its rows in order.
  virtual void DivideAmongThreads() {}

  // On an executor, just after opening. From then on the source is bounded, and gives only the share. If the driver has
  // to know more than that it was read, the source fills in `receipt` when it ends.
  virtual Status Confine(const nlohmann::json& common, const nlohmann::json& share, nlohmann::json& receipt) = 0;
};

class DivisibleSink {
 public:
  virtual ~DivisibleSink() = default;

  // After BeginStage: whether its rows can be written without knowing of each other.
  virtual Status CheckDivisible() const = 0;
  // Runs the tasks of kLoadTasks, and gives their results. Commit then commits their files.
  virtual Result<std::vector<nlohmann::json>> WriteOn(const Fleet& fleet, std::vector<nlohmann::json> tasks) = 0;
};

inline constexpr std::string_view kLoadTasks = "load";

}  // namespace aglet
