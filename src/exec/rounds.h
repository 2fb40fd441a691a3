#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "exec/dataflow.h"

namespace aglet::exec {

// Stages of a job's sources that are read at the same time.
struct Round {
  StageKind kind = StageKind::kLive;  // the earliest among them
  bool of_bounded_source = false;     // then it has no position, and no commit may cut it
  std::vector<std::unique_ptr<SplitReader>> readers;
  std::vector<Graph::Vertex> vertices;  // into which each reader's rows go
  std::vector<bool> in_order;           // whether each reader's rows have an order to keep
};

// Takes the sources through their stages: the bounded ones to their end, then the endless ones up to their live
// stages, and last all of those together. A stage that has the threads busy is read before the next is begun.
class Rounds {
 public:
  explicit Rounds(Dataflow& flow) : flow_(flow), places_(flow.inputs.size()) {}

  // None when every source has ended or is no longer wanted.
  Result<std::optional<Round>> Next();

  // Whether the input has been asked for a stage, and so has a position.
  bool begun(size_t input) const { return places_[input].begun; }
  // For an input whose first stage was read elsewhere.
  void MarkBegun(size_t input) { places_[input].begun = true; }
  bool all_begun() const { return places_.back().begun; }

 private:
  struct Place {
    bool begun = false;
    std::optional<Stage> live;  // waiting for the others
  };

  Dataflow& flow_;
  std::vector<Place> places_;
};

}  // namespace aglet::exec
