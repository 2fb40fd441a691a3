// From a target's MySQL tables as they are now, and what it has stored, to the SQL of its job.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/hudi/stored_table.h"
#include "connectors/mysql/schema/layout.h"
#include "pipeline/definition.h"
#include "pipeline/record.h"

namespace aglet::pipeline {

// What earlier jobs of this run, and the user, have asked of the next one.
struct Demands {
  std::string reload_reason;  // why the table's rows are out of date
  bool user_reloads = false;
  bool keep_rows = false;  // that MySQL has removed wholesale
  bool is_new = false;     // it appeared after the pipeline began, so it is loaded whatever the startup mode
};

struct TablePlan {
  struct Input {
    TableName id;
    TableDefinition table;
    std::string fingerprint;
    std::string transform;  // its Identity
  };

  std::vector<Input> inputs;
  TableDefinition sink;
  std::string insert;

  bool partial = false;   // as in Record
  std::string evolution;  // how the columns change, if they do so in place
  // The job reads the tables once, and replaces all rows in one commit, with the position that goes with them.
  bool reloads = false;
  std::string reload_reason;
};

// Whether the definition has the tables read once, without the binlog.
bool ReadsOnce(const Definition& definition);
// Whether it has their rows loaded, and does not only follow the binlog.
bool LoadsRows(const Definition& definition);

// The target's name, place and options, but no columns.
TableDefinition DeclareSink(const Definition& definition, const Target& target);

// `shapes` has one for each input.
Result<TablePlan> PlanTable(const Definition& definition, const Target& target, const std::vector<mysql::Shape>& shapes,
                            const hudi::StoredTable& stored, const Demands& demands);

// Ends a message about a table that only loading it again can mend.
std::string ReloadAdvice(const TableName& target);

}  // namespace aglet::pipeline
