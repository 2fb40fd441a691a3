#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/split_source.h"
#include "sql/plan.h"

namespace aglet::exec {

using SourceOpener = std::function<Result<std::unique_ptr<Source>>(const ScanRequest&)>;

// What a statement wants of the changes that messages carry.
struct ChangeHandling {
  bool duplicates = false;  // table.exec.source.cdc-events-duplicate
  bool passed_on = false;   // even in batch mode, which otherwise sees the rows that they leave
};

// The tables that a query reads, all opened before any is read. The query must outlive it.
class Scans {
 public:
  // `request` gives what is the same for all. They share its memory.
  static Result<Scans> Open(const sql::PlanNode& query, ScanRequest request, const SourceOpener& open,
                            ChangeHandling handling = {});

  const SourceTraits& traits(const sql::Scan& scan) const { return opened_.at(&scan)->traits; }
  // The columns of the source's batches by which its changes must be made exact, if they must. Those that the query
  // does not read follow the scan's.
  const std::vector<int>& key_to_normalize(const sql::Scan& scan) const { return opened_.at(&scan)->key; }
  // How many of its columns the query itself reads.
  size_t wanted_columns(const sql::Scan& scan) const { return opened_.at(&scan)->request.columns.size(); }
  // Null unless it is endless and has splits. Valid while the source lives.
  SplitSource* splits(const sql::Scan& scan) const { return opened_.at(&scan)->splits; }
  // Whether all that `node` reads ends, and only inserts.
  bool Finite(const sql::PlanNode& node) const;
  // Whether the rows of every table are the current truth.
  bool system_of_record() const;

  // Null once it has been taken.
  const Source* Peek(const sql::Scan& scan) const { return opened_.at(&scan)->source.get(); }
  // Once for each.
  std::unique_ptr<Source> Take(const sql::Scan& scan) { return std::move(opened_.at(&scan)->source); }

  // The scans of `copy` stand for those of `node` from now on.
  void Alias(const sql::PlanNode& node, const sql::PlanNode& copy);
  // Before it is taken: has a scan that retracts give its primary key, or else all that is stored, and says where.
  // What it lacked follows its own columns.
  Result<std::vector<int>> AddIdentity(sql::PlanNode& node);

 private:
  struct Opened {
    std::unique_ptr<Source> source;
    SourceTraits traits;
    std::vector<int> key;
    SplitSource* splits = nullptr;
    ScanRequest request;  // the query's
  };

  Status OpenOne(const sql::PlanNode& node, ScanRequest request, Opened& opened) const;

  SourceOpener open_;
  ChangeHandling handling_;
  std::map<const sql::Scan*, std::shared_ptr<Opened>> opened_;
};

// The queries within the expressions of this one step.
std::vector<const sql::PlanNode*> SubqueriesOf(const sql::PlanNode& node);

}  // namespace aglet::exec
