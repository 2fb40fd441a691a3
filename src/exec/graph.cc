#include "exec/graph.h"

#include <algorithm>
#include <utility>

namespace aglet::exec {

Graph::Vertex Graph::AddInput(bool retracts) {
  nodes_.emplace_back().retracts = retracts;
  return root();
}

Graph::Vertex Graph::Add(std::unique_ptr<Operator> step, std::span<const Vertex> inputs) {
  Node& node = nodes_.emplace_back();
  node.retracts = step->retracts();
  for (const Vertex input : inputs) {
    nodes_[input].next = root();
    nodes_[input].place = static_cast<int>(node.inputs.size());
    node.inputs.push_back(input);
    node.retracts |= step->passes_retractions() && nodes_[input].retracts;
  }
  node.step = std::move(step);
  return root();
}

std::vector<DividedState*> Graph::states(Operator::Saved until) const {
  std::vector<Operator*> steps;
  for (const Node& node : nodes_) {
    if (node.step && node.step->state() != nullptr && node.step->saved() <= until) steps.push_back(node.step.get());
  }
  std::ranges::stable_sort(steps, {}, &Operator::saved);
  std::vector<DividedState*> states(steps.size());
  std::ranges::transform(steps, states.begin(), &Operator::state);
  return states;
}

Status Graph::Push(Vertex from, ChangeBatch batch, const Emit& result, bool in_order) {
  if (batch.size() == 0) return Status::OK();
  const std::optional<Vertex> to = nodes_[from].next;
  if (!to) return result(std::move(batch));
  Node& node = nodes_[*to];
  std::unique_lock lock(node.mutex, std::defer_lock);
  if (!node.step->concurrent()) lock.lock();
  // A retraction must stay behind its row.
  in_order = in_order || !batch.kinds.empty();
  if (in_order) node.gives_in_order = true;
  const Emit emit = [&](ChangeBatch rows) { return Push(*to, std::move(rows), result, node.gives_in_order); };
  const int place = nodes_[from].place;
  return in_order ? node.step->Push(place, std::move(batch), emit)
                  : node.step->PushUnordered(place, std::move(batch), emit);
}

bool Graph::Wants(Vertex from) const {
  for (auto vertex = nodes_[from].next; vertex; vertex = nodes_[*vertex].next) {
    if (nodes_[*vertex].step->satisfied()) return false;
  }
  return true;
}

// The least watermark of the inputs that are not idle, or else the greatest of all.
Times Graph::InputTimes(const Node& node) const {
  Times times{.watermark = INT64_MAX, .ended = true, .idle = true};
  std::optional<int64_t> greatest;
  for (const Vertex input : node.inputs) {
    const Times& given = nodes_[input].output;
    if (given.ended) continue;
    times.ended = false;
    greatest = std::max(greatest, given.watermark);
    if (given.idle) continue;
    times.idle = false;
    times.watermark = std::min(times.watermark, given.watermark);  // none is least
  }
  if (times.idle) times.watermark = greatest;
  // An input that was idle may come back behind the others.
  if (!times.ended) times.watermark = std::max(times.watermark, node.input_watermark);
  return times;
}

Status Graph::Advance(TimePoint now, bool caught_up, const Emit& result) {
  for (Vertex vertex = 0; vertex <= root(); ++vertex) {
    Node& node = nodes_[vertex];
    if (!node.step) continue;
    Times times = InputTimes(node);
    node.input_watermark = times.watermark;
    times.now = now;
    times.caught_up = caught_up;
    ARROW_RETURN_NOT_OK(
        node.step->Advance(times, [&](ChangeBatch rows) { return Push(vertex, std::move(rows), result); }));
    node.gives_in_order = false;
    node.output = {.watermark = node.step->watermark(times),
                   .ended = times.ended || node.step->satisfied(),
                   .idle = node.step->idle(times)};
  }
  return Status::OK();
}

}  // namespace aglet::exec
