// What statements change in a session, and what one statement has to work with.
#pragma once

#include <string>
#include <vector>

#include "catalog/catalogs.h"
#include "client/session.h"
#include "exec/settings.h"
#include "sql/binder.h"

namespace aglet {

struct Environment {
  // Makes these the SET keys, unless one has a bad value.
  Status Apply(Options keys);
  // A copy in which statements change nothing outside it.
  Environment ForRehearsal() const;

  Catalogs catalogs;
  Options set_keys;
  Options default_keys;  // what RESET returns to
  exec::Settings settings;
  bool rehearsal = false;
};

// A query or an INSERT, bound.
struct Task {
  exec::JobSpec spec;
  sql::Span span;
  std::optional<TimePoint> query_start;  // with which an INSERT was bound
};

struct StatementContext;

// Where tasks go: to be run, or in a rehearsal to be checked.
class JobRunner {
 public:
  virtual ~JobRunner() = default;

  // Several are the INSERTs of a statement set.
  virtual Status Run(const StatementContext& context, std::vector<Task> tasks) = 0;
  virtual std::vector<JobInfo> List() const = 0;
  // Waits for the job's last commit.
  virtual Status Stop(const std::string& id) = 0;
};

struct StatementContext {
  Environment& environment;
  JobRunner& jobs;
  const sql::Script& script;
  sql::Span span;
  ResultHandler& handler;

  sql::BindContext binding() const;
  Status Done(std::string_view message) const;
  // Silent in a rehearsal.
  Status Notice(std::string_view message) const;
};

}  // namespace aglet
