#pragma once

#include <map>
#include <mutex>
#include <string>

#include "sql/plan.h"

namespace aglet {

// Keeps two different INSERTs of a session from sharing a stored position, where each would skip the rows that the
// other had read. A position's name leaves out the columns that are not keys, so that adding one does not start a new
// load.
class PositionClaims {
 public:
  struct Insert {
    std::string table;  // empty if it stores no position
    std::string columns;
    std::string selection;
  };

  static Insert Describe(const sql::Plan& insert);

  // Safe from any thread.
  Status Add(const Insert& insert, const std::string& position_name);
  bool Has(const Insert& insert, const std::string& position_name);

 private:
  std::mutex mutex_;
  // By table and position name, then by the table's columns: an INSERT with one more is the same INSERT going on.
  std::map<std::pair<std::string, std::string>, std::map<std::string, std::string>> selections_;
};

}  // namespace aglet
