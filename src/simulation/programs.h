// What simulated processes run: the production writer, services and reader, held to the model as they go.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "exec/saving/state_files.h"
#include "hudi/write/table_writer.h"
#include "simulation/model.h"
#include "simulation/world.h"

namespace aglet::simulation {

// Has the model follow what happens in the world.
void Watch(World& world, Model& model);

// An endless INSERT. After an error it is good for nothing.
class Job final : private exec::OperatorState {
 public:
  Job(Process& process, Model& model, int number) : process_(process), model_(model), number_(number) {}

  // Creates the table if need be, and checks the position and state that it resumes from.
  Status Open();
  // Writes and commits the next batch.
  Status Step();
  // Writes it to files, and leaves it uncommitted.
  Status Write();

  hudi::Committer& committer() { return writer_->committer(); }

 private:
  // The state is the latest value of each key that the job has written.
  using State = std::map<std::string, std::optional<std::string>>;

  int64_t entries() const override { return std::ssize(state_); }
  Status Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) override;
  Status Restore(const arrow::RecordBatch& entries) override;
  Status ResumeState(const std::string& position);
  void Remember(int position, State& state) const;

  Process& process_;
  Model& model_;
  int number_;
  int position_ = 0;
  std::optional<StageKind> stage_;
  std::unique_ptr<hudi::TableWriter> writer_;
  std::optional<exec::StateFiles> state_files_;
  State state_;
  State unsaved_;
};

// All keep as little history as they can.
enum class Service { kPlanCompaction, kPlanClustering, kRunPlans, kClean, kArchive };
Result<hudi::Committer> OpenForServices(Process& process);
Status RunService(hudi::Committer& committer, const Setting& setting, Service service);

// Reads the whole table, and checks the rows unless that fails.
Status ReadTable(Process& process, Model& model);

// Once all processes have ended and the faults are over: each job must resume, the services must finish their work, the
// rows must be the model's all along, and nothing stray may be left.
void Recover(World& world, Model& model, int jobs);

}  // namespace aglet::simulation
