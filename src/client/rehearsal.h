#pragma once

#include <functional>

#include "client/environment.h"
#include "sql/ast.h"

namespace aglet {

// Goes through statements as a session would, but reads no rows and changes nothing outside itself.
class Rehearsal final : private JobRunner, private ResultHandler {
 public:
  using TaskHandler = std::function<Status(const sql::Script&, const Task&)>;

  // `on_task` stands in for running a job.
  Rehearsal(const Environment& environment, TaskHandler on_task)
      : environment_(environment.ForRehearsal()), on_task_(std::move(on_task)) {}

  const Environment& environment() const { return environment_; }
  Status Play(const sql::Script& script, const sql::ast::Statement& statement);

 private:
  Status Run(const StatementContext& context, std::vector<Task> tasks) override;
  std::vector<JobInfo> List() const override { return {}; }
  Status Stop(const std::string&) override { return Status::OK(); }

  Status Begin(const ResultHeader&) override { return Status::OK(); }
  Status Rows(const ChangeBatch&) override { return Status::OK(); }
  Status End() override { return Status::OK(); }
  void Acknowledge(std::string_view) override {}

  Environment environment_;
  TaskHandler on_task_;
};

// The first thing in the statements that Aglet does not support, as far as a rehearsal can tell. Other errors are left
// for their turn, since what runs before them may put them right.
Status FindUnsupported(const Environment& environment, const sql::Script& script,
                       const std::vector<sql::ast::Statement>& statements);

}  // namespace aglet
