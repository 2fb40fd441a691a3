#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "exec/stateful/encoding.h"
#include "exec/stateful/row_codec.h"
#include "exec/stateful/sorted_map.h"
#include "sql/plan.h"

namespace aglet::exec {

// One aggregate call, with the state of one group at a time.
class Accumulator {
 public:
  Accumulator(sql::AggregateCall call, bool retracts, StateStore& store);

  // What Add takes for each row of a batch. Safe from several threads, like Summarize.
  EncodedRows Arguments(const arrow::RecordBatch& batch) const;
  // `sign` is 1, or -1 to retract the value. A retraction that can be told to be of no value here is ignored.
  void Add(std::string_view value, int sign);
  // Whether inserts are worth gathering for Insert: their order does not matter, and they go into a large map.
  bool gathers() const;
  void Insert(const RowList& values);

  struct Sum {
    int64_t count = 0;
    Int128 exact = 0;   // wraps
    int64_t wraps = 0;  // upwards, less those downwards
    double finite = 0;
    // Counted apart so that they can be retracted. NaN is one of each.
    int64_t infinities = 0;
    int64_t negative_infinities = 0;

    void AddExact(Int128 value);
    void AddDouble(double value, int sign);
  };

  // A whole batch, reduced a column at a time.
  struct Summary {
    Sum sum;  // less what is retracted
    int64_t retractions = 0;
    std::string extreme;
  };
  bool summarizes() const;
  Summary Summarize(const ChangeBatch& batch) const;
  // Whether that has the effect of its rows one by one. A sum that loses its last value begins afresh.
  bool CanAdd(const Summary& summary) const { return summary.retractions == 0 || summary.retractions < sum_.count; }
  void Add(const Summary& summary);

  // An exact sum of no values is 0 if its type cannot be NULL.
  void AppendResult(std::string& out);

  // Starts on a group without rows. Clear frees the present group's pages first.
  void Reset();
  void Clear();
  void Load(const char*& in);
  void Save(std::string& out) const;

 private:
  // What is kept.
  enum class Form {
    kCount,
    kExactSum,
    kDoubleSum,
    kOneValue,     // the result so far, when nothing is retracted
    kValueCounts,  // for MIN and MAX
    kSequence,     // values by the number of their arrival
  };

  static Form FormOf(const sql::AggregateCall& call, bool retracts);
  void Accumulate(std::string_view value, int sign);
  void KeepIfBetter(std::string_view value);
  void AddToSequence(std::string_view value, int sign);
  void AppendExactSum(std::string& out) const;

  sql::AggregateCall call_;
  bool retracts_;
  Form form_;
  StateStore& store_;

  Sum sum_;
  std::string values_;    // the one value, or the root of a SortedMap
  std::string arrivals_;  // of a sequence with retractions
  std::string distinct_;  // the root of a SortedMap of counts
  SortedMap::Entry entry_;
};

}  // namespace aglet::exec
