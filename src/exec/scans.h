#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/source.h"
#include "sql/plan.h"

namespace aglet::exec {

using SourceOpener = std::function<Result<std::unique_ptr<Source>>(const ScanRequest&)>;

// The tables that a query reads, all opened before any is read. The query must outlive it.
class Scans {
 public:
  // `request` gives what is the same for all. They share its memory.
  static Result<Scans> Open(const sql::PlanNode& query, ScanRequest request, const SourceOpener& open);

  const SourceTraits& traits(const sql::Scan& scan) const { return opened_.at(&scan).traits; }
  // Whether all that `node` reads ends, and only inserts.
  bool Finite(const sql::PlanNode& node) const;
  // Whether the rows of every table are the current truth.
  bool system_of_record() const;

  // Once for each.
  std::unique_ptr<Source> Take(const sql::Scan& scan) { return std::move(opened_.at(&scan).source); }

 private:
  struct Opened {
    std::unique_ptr<Source> source;
    SourceTraits traits;
  };

  std::map<const sql::Scan*, Opened> opened_;
};

// The queries within the expressions of this one step.
std::vector<const sql::PlanNode*> SubqueriesOf(const sql::PlanNode& node);

}  // namespace aglet::exec
