#include "exec/checkpoint.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "connectors/registry.h"
#include "sql/plan_identity.h"

namespace aglet::exec {
namespace {

constexpr int kFormatVersion = 3;  // In 1, no state has shards. In 2, none has the partners of lookups.

constexpr char kPartnersOf[] = "partners_of";

// A job can go on without the partners of its lookups.
bool NeedsState(const Dataflow& flow) { return !flow.graph.states(Operator::Saved::kWithWindowStabilizers).empty(); }

std::string HashText(const std::string& text) { return fmt::format("{:016x}", XXH64(text.data(), text.size(), 0)); }

Status CheckVersion(const std::string& name, const nlohmann::json& position) {
  if (position.at("version") <= kFormatVersion) return Status::OK();
  return Status::NotImplemented("the stored position ", name, " needs a newer Aglet");
}

// What tells an INSERT from others into its table from the same sources. Without state, it stays the same through edits
// that leave the rows the same. With state, it changes whenever that would no longer fit.
std::string Identity(const sql::Plan& insert, const Dataflow& flow) {
  if (NeedsState(flow)) return "state " + flow.state_layout + sql::DescribePlan(insert.query);
  const TableDefinition& table = insert.target->table;
  std::vector<std::string> columns = SinkKey(table);
  columns.insert(columns.end(), table.partition_keys.begin(), table.partition_keys.end());
  const std::string rows = sql::DescribeRows(insert.query, columns);
  return flow.inputs.size() == 1 ? rows : fmt::format("sources {} {}", flow.inputs.size(), rows);
}

}  // namespace

Checkpoint::Checkpoint(const sql::Plan& insert, Dataflow& flow)
    : flow_(flow), prefix_(HashText(Identity(insert, flow)) + "/") {
  if (stateful() && !NeedsState(flow)) partners_of_ = HashText(sql::DescribePlan(insert.query));
  first_endless_ = std::ranges::count_if(flow.inputs, [](const auto& input) { return input.source->traits().bounded; });
}

Result<bool> Checkpoint::ResumeSources(const Positions& stored, const std::string& known_name) try {
  if (flow_.inputs.size() > 1 || NeedsState(flow_)) return Resume(stored, known_name);
  Positions own;
  for (const auto& [name, value] : stored) {
    if (!name.starts_with(prefix_)) continue;
    std::string& position = own[name.substr(prefix_.size())] = value;
    if (const auto json = nlohmann::json::parse(value, nullptr, false); json.contains(kPartnersOf)) {
      ARROW_RETURN_NOT_OK(CheckVersion(name, json));
      position = json.at("sources").at(0).at("position");
    }
  }
  ARROW_ASSIGN_OR_RAISE(source_names_.emplace_back(), flow_.inputs[0].source->Resume(own));
  name_ = prefix_ + source_names_[0];
  if (!stored.contains(name_)) return true;
  stored_sources_ = {{own.at(source_names_[0])}};
  if (stateful()) KeepManifest(nlohmann::json::parse(stored.at(name_)));
  return true;
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("the table's stored position is damaged: ", error.what());
}

Result<bool> Checkpoint::Resume(const Positions& stored, const std::string& known_name) {
  const auto guess = known_name.empty() ? stored.lower_bound(prefix_) : stored.find(known_name);
  const bool guessed = guess != stored.end() && guess->first.starts_with(prefix_);
  const auto json = guessed ? nlohmann::json::parse(guess->second) : nlohmann::json();
  if (guessed) ARROW_RETURN_NOT_OK(CheckVersion(guess->first, json));

  Places places;
  for (size_t i = first_endless_; i < flow_.inputs.size(); ++i) {
    Positions own;
    auto& place = places.emplace_back();
    if (guessed && i - first_endless_ < json.at("sources").size()) {
      const nlohmann::json& source = json.at("sources").at(i - first_endless_);
      if (!source.at("position").is_null()) own[source.at("name")] = *(place = source.at("position"));
    }
    ARROW_ASSIGN_OR_RAISE(source_names_.emplace_back(), flow_.inputs[i].source->Resume(own));
  }
  name_ = prefix_ + absl::StrJoin(source_names_, "+");
  if (!guessed || guess->first != name_) return !guessed;
  stored_sources_ = std::move(places);
  KeepManifest(json);
  // No commit comes before the bounded sources have been read.
  for (size_t i = 0; i < first_endless_; ++i) flow_.graph.End(flow_.inputs[i].vertex);
  return true;
}

void Checkpoint::KeepManifest(const nlohmann::json& position) {
  if (position.contains("state") && position.value(kPartnersOf, "") == partners_of_) {
    stored_manifest_ = position.at("state").dump();
  }
}

std::vector<std::string> Checkpoint::Siblings(const Positions& stored) const {
  std::vector<std::string> names;
  for (const auto& [name, value] : stored) {
    const std::string sources = "+" + name.substr(name.find('/') + 1) + "+";
    const auto reads = [&](const std::string& source) { return absl::StrContains(sources, "+" + source + "+"); };
    if (name != name_ && std::ranges::any_of(source_names_, reads)) names.push_back(name);
  }
  return names;
}

bool Checkpoint::HasState(const std::string& position) {
  const auto json = nlohmann::json::parse(position, nullptr, false);
  return json.contains("state") && !json.contains(kPartnersOf);
}

Status Checkpoint::RestoreState(std::shared_ptr<Storage> folder, int threads) try {
  state_.emplace(std::move(folder), flow_.graph.states(), threads);
  return state_->Restore(nlohmann::json::parse(stored_manifest_));
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("its list of files is damaged: ", error.what());
}

Checkpoint::Places Checkpoint::SourcePositions(const Rounds& rounds) const {
  Places places = stored_sources_.value_or(Places(source_names_.size()));
  for (size_t i = first_endless_; i < flow_.inputs.size(); ++i) {
    if (rounds.begun(i)) places[i - first_endless_] = flow_.inputs[i].source->Position();
  }
  return places;
}

Result<NamedPosition> Checkpoint::Prepare(const Rounds& rounds) {
  prepared_sources_ = SourcePositions(rounds);
  if (bare()) return NamedPosition{name_, *prepared_sources_[0]};
  nlohmann::json json{{"version", kFormatVersion}};
  for (size_t i = 0; i < source_names_.size(); ++i) {
    const auto& place = prepared_sources_[i];
    json["sources"].push_back({{"name", source_names_[i]}, {"position", place ? nlohmann::json(*place) : nullptr}});
  }
  if (!partners_of_.empty()) json[kPartnersOf] = partners_of_;
  if (state_) {
    ARROW_ASSIGN_OR_RAISE(json["state"], Annotate(state_->Save(), "saving the query's state"));
  }
  return NamedPosition{name_, json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)};
}

void Checkpoint::Committed() {
  stored_sources_ = prepared_sources_;
  for (size_t i = first_endless_; i < flow_.inputs.size(); ++i) flow_.inputs[i].source->Committed();
  if (state_) state_->Sweep();
}

}  // namespace aglet::exec
