#include "exec/rounds.h"

#include <algorithm>
#include <utility>

namespace aglet::exec {
namespace {

void AddStage(Stage stage, Graph::Vertex vertex, std::optional<Round>& round) {
  if (!round) round.emplace();
  round->kind = std::min(round->kind, stage.kind);
  std::ranges::move(stage.readers, std::back_inserter(round->readers));
  round->vertices.resize(round->readers.size(), vertex);
  round->in_order.resize(round->readers.size(), !stage.unordered || stage.readers.size() == 1);
}

}  // namespace

Result<std::optional<Round>> Rounds::Next() {
  std::optional<Round> round;
  for (size_t i = 0; i < places_.size(); ++i) {
    const auto& [source, vertex] = flow_.inputs[i];
    Place& place = places_[i];
    if (flow_.graph.ended(vertex) || place.live || !flow_.graph.Wants(vertex)) continue;
    ARROW_ASSIGN_OR_RAISE(std::optional<Stage> stage, source->NextStage());
    place.begun = true;
    const bool bounded = source->traits().bounded;
    if (!stage) {
      flow_.graph.End(vertex);
    } else if (stage->kind == StageKind::kLive && !bounded) {
      place.live = std::move(stage);
    } else {
      const bool busy = bounded || stage->kind == StageKind::kLoad || stage->readers.size() > 1;
      AddStage(*std::move(stage), vertex, round);
      round->of_bounded_source = bounded;
      if (busy) break;
    }
  }
  if (round) return round;
  for (size_t i = 0; i < places_.size(); ++i) {
    if (places_[i].live) AddStage(*std::exchange(places_[i].live, std::nullopt), flow_.inputs[i].vertex, round);
  }
  return round;
}

}  // namespace aglet::exec
