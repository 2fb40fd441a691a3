// What can be told of a task without touching a server or a file.
#pragma once

#include <string>
#include <vector>

#include "client/environment.h"
#include "connectors/registry.h"

namespace aglet {

struct TaskShape {
  bool bounded = false;
  bool retracts = false;
  bool system_of_record = false;
  std::vector<std::string> unique_key;
  std::vector<TableDefinition> sources;
};

// Refuses what the task's connectors or its job would, with PlaceOf before the message.
Result<TaskShape> CheckTask(const sql::Script& script, const Task& task,
                            const std::function<Result<SourceTraits>(ScanRequest)>& check_source = CheckSource,
                            const std::function<Status(WriteRequest)>& check_sink = CheckSink);

// "line 3: INSERT INTO `t`"
std::string PlaceOf(const sql::Script& script, sql::Span span, std::string_view task_name);

}  // namespace aglet
