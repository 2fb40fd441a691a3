#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "exec/operator.h"

namespace aglet::exec {

// A tree of operators. A batch runs through it on the thread that read it, as far as a step that holds it back. The
// last vertex to be added is the root.
class Graph {
 public:
  using Vertex = int;

  Vertex AddInput(bool retracts);
  Vertex Add(std::unique_ptr<Operator> step, std::span<const Vertex> inputs);

  Vertex root() const { return static_cast<int>(nodes_.size()) - 1; }
  bool retracts(Vertex vertex) const { return nodes_[vertex].retracts; }
  // Of the operators that have one, in an order that depends only on how the graph was built.
  std::vector<DividedState*> states(Operator::Saved until = Operator::Saved::kWithPartnerMemories) const;

  // Passes on rows that come out of `from`. Safe from several threads.
  Status Push(Vertex from, ChangeBatch batch, const Emit& result, bool in_order = true);
  // Whether more rows out of `from` could change the result. Safe from several threads.
  bool Wants(Vertex from) const;

  // These are called while no Push runs.
  bool ended(Vertex input) const { return nodes_[input].output.ended; }
  void End(Vertex input) { nodes_[input].output.ended = true; }
  Status Advance(TimePoint now, bool caught_up, const Emit& result);

 private:
  struct Node {
    std::unique_ptr<Operator> step;  // null for an input
    std::vector<Vertex> inputs;
    bool retracts = false;
    std::optional<Vertex> next;
    int place = 0;  // among the inputs of `next`
    std::optional<int64_t> input_watermark;
    Times output;
    // It has taken rows with an order since it last advanced, and may give their results in any call.
    std::atomic<bool> gives_in_order = false;
    // Held until the rows that it gives have been passed on, so that they stay in order.
    std::mutex mutex;
  };

  Times InputTimes(const Node& node) const;

  std::deque<Node> nodes_;  // each after its inputs
};

}  // namespace aglet::exec
