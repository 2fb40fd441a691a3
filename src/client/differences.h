// Those of the differences in docs/differences.md that can be seen to apply to a script.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "client/check.h"
#include "client/task_check.h"
#include "sql/ast.h"

namespace aglet {

struct Remark {
  Finding::Level level = Finding::Level::kDiffers;
  std::string message;
};

// Is shown the statements and tasks of a script in order, and mentions a general difference only once.
class Differences {
 public:
  std::vector<Remark> Of(const sql::ast::Statement& statement, const Environment& environment);
  std::vector<Remark> Of(const Task& task, const TaskShape& shape);

 private:
  void Once(std::string message, std::vector<Remark>& remarks);

  std::set<std::string> mentioned_;
  bool waits_in_flink_ = false;  // table.dml-sync
  bool has_interval_ = false;
  bool follows_bounded_insert_ = false;
};

}  // namespace aglet
