// What an endless INSERT stores with each commit in order to go on from there. docs/on-disk.md gives the layout.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/sink.h"
#include "exec/rounds.h"
#include "exec/saving/state_files.h"

namespace aglet::exec {

class Checkpoint {
 public:
  Checkpoint(const sql::Plan& insert, Dataflow& flow);

  // Sets the sources to their places in `stored`, and so learns name(). What is stored can be told apart only by the
  // names that the sources then give, so the first guess may be another INSERT's. If so it returns false, and a new
  // Checkpoint, over sources opened anew, must be given that name.
  Result<bool> ResumeSources(const Positions& stored, const std::string& known_name);

  const std::string& name() const { return name_; }
  bool found() const { return stored_sources_.has_value(); }
  bool stateful() const { return !flow_.graph.states().empty(); }
  // Those in `stored` that belong to other INSERTs from any of the same sources.
  std::vector<std::string> Siblings(const Positions& stored) const;

  // Whether its INSERT cannot go on without the state that it names.
  static bool HasState(const std::string& position);

  Status RestoreState(std::shared_ptr<Storage> folder, int threads);

  // The rest is called while every reader rests at a barrier.

  // Whether the sources have moved since the last commit.
  bool Moved(const Rounds& rounds) const { return SourcePositions(rounds) != stored_sources_; }
  // Makes the state durable, and gives what the commit is to store.
  Result<NamedPosition> Prepare(const Rounds& rounds);
  void Committed();

 private:
  using Places = std::vector<std::optional<std::string>>;  // of each endless source, once it has one

  // A lone source's position is stored as it is.
  bool bare() const { return flow_.inputs.size() == 1 && !stateful(); }
  Result<bool> Resume(const Positions& stored, const std::string& known_name);
  void KeepManifest(const nlohmann::json& position);
  Places SourcePositions(const Rounds& rounds) const;

  Dataflow& flow_;
  std::string prefix_;
  std::string name_;
  size_t first_endless_ = 0;
  std::vector<std::string> source_names_;
  std::optional<Places> stored_sources_;
  Places prepared_sources_;
  // If the only state is the partners of lookups, the query may be edited. They are then dropped, as this tells.
  std::string partners_of_;
  std::string stored_manifest_ = "null";
  std::optional<StateFiles> state_;
};

}  // namespace aglet::exec
