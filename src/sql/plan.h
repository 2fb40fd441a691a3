// What a statement does: a tree of steps. A step names the columns of its input by index.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "base/change_batch.h"
#include "base/clock.h"
#include "base/column_filter.h"
#include "base/table_definition.h"
#include "sql/expression.h"

namespace aglet::sql {

struct Scan {
  TableDefinition table;     // with its hints applied
  std::vector<int> columns;  // as in ScanRequest
  std::vector<ColumnFilter> filters;
};

struct Values {
  RecordBatchPtr rows;
};

struct Filter {
  Expression condition;
};

struct Project {
  std::vector<Expression> expressions;
};

// Each input row once for each item of an array, map or multiset. The item's columns follow the input's: a map gives
// two, a ROW one for each field, and all else one.
struct Unnest {
  int column = 0;
  bool outer = false;  // a row without items is kept, with NULLs
};

// Passes its input on. No later row is expected to have an event time at or before the greatest value of `expression`
// so far. It is in a plan only where a step above needs event time.
struct Watermark {
  Expression expression;  // a timestamp
};

enum class TimeKind { kEvent, kProcessing };

// Each input row once for each window that it lies in, followed by window_start and window_end, which are TIMESTAMP(3)
// wall-clock times, and window_time, which has the type of `time` with precision 3.
struct AssignWindows {
  enum class Kind { kTumble, kHop, kCumulate };

  Kind kind = Kind::kTumble;
  int time = 0;
  Duration size{};
  Duration step{};  // the slide of kHop, the step of kCumulate, else the size
  Duration offset{};
};

// Makes a step wait for a window's end, and then give only inserts. Rows that come later are dropped. A bounded query
// ignores it.
struct WindowEnd {
  int column = 0;  // of the input, and among the step's keys: a wall-clock TIMESTAMP(3)
  TimeKind kind = TimeKind::kEvent;
  bool instants = false;  // the time column is a TIMESTAMP_LTZ, so watermarks are to be seen in the session's zone
};

// Every aggregate function of SQL is a scalar expression over these. All but kCount skip NULL, and give NULL for no
// rows.
struct AggregateCall {
  enum class Function {
    kCount,
    kSum,  // of BIGINT, which wraps, of DOUBLE, or of DECIMAL(38, s), which becomes NULL if it does not fit
    kMin,
    kMax,
    kFirst,  // these three go by the order of arrival, or in Over by the window's
    kLast,
    kList,  // an ARRAY of the values
  };

  Function function = Function::kCount;
  std::optional<int> argument;  // none in COUNT(*). FILTER is an argument that is NULL for the rows left out
  bool distinct = false;
  SqlType type;
};

// A row for each group: its keys, then the calls. Without keys there is always one row.
struct Aggregate {
  std::vector<int> keys;
  std::vector<AggregateCall> calls;
  std::optional<WindowEnd> window;
};

// The columns of the first input, then, but for kSemi and kAnti, those of the second.
struct Join {
  enum class Kind { kInner, kLeft, kRight, kFull, kSemi, kAnti };

  // Two columns of one Arrow type that must be equal.
  struct Key {
    int left = 0;
    int right = 0;
    bool nulls_match = false;
  };

  // A time attribute of each input.
  struct Times {
    int left = 0;
    int right = 0;
    TimeKind kind = TimeKind::kEvent;
    bool wall_clock = false;  // they are the ends of windows over instants, as in WindowEnd
    // What the right time less the left is between, in any pair that meets the keys and the condition.
    Duration least{};
    Duration greatest{};
  };

  Kind kind = Kind::kInner;
  std::vector<Key> keys;
  std::optional<Expression> condition;  // what else a pair must meet, over the columns of both inputs
  // FOR SYSTEM_TIME AS OF a processing time: the second input is read as it is now, and its changes give no rows.
  bool lookup = false;
  // FOR SYSTEM_TIME AS OF an event time: a row's only partner is the second input's latest row with its keys that is no
  // later than it. Of two at one time, that is the last to arrive. The times have one type, and no bounds.
  bool versioned = false;
  // Otherwise these make it a window or interval join, which can forget the rows that time has left behind.
  std::optional<Times> times;
};

// Of two or more inputs with the same types. UNION is an Aggregate over kUnionAll.
struct SetOperation {
  enum class Kind { kUnionAll, kIntersectAll, kExceptAll };

  Kind kind = Kind::kUnionAll;
};

struct SortKey {
  static constexpr int kArrival = -1;  // in place of a column: ordering by processing time

  int column = 0;
  bool descending = false;
  bool nulls_first = true;
};

struct Sort {
  std::vector<SortKey> keys;
};

// Keeps the order of a Sort below it.
struct Limit {
  int64_t rows = 0;
  int64_t offset = 0;
};

// The first `rows` of each partition: what a filter on ROW_NUMBER() leaves. Ties go by arrival.
struct TopRows {
  std::vector<int> partition;
  std::vector<SortKey> order;
  int64_t rows = 1;
  bool numbered = false;  // a BIGINT from 1 follows the input's columns
  std::optional<WindowEnd> window;
};

// The input's columns, then one for each call.
struct Over {
  struct Frame {
    bool by_rows = false;  // else RANGE, in the unit of the one sort key's Arrow type, or whole numbers for a decimal
    // Relative to the current row, negative before it. None is unbounded.
    std::optional<int64_t> start;
    std::optional<int64_t> end = 0;
  };

  struct Call {
    enum class Function { kAggregate, kRowNumber, kRank, kDenseRank, kPercentRank, kCumeDist, kNtile, kLag };

    Function function = Function::kAggregate;
    AggregateCall aggregate;      // all of it for kAggregate, the argument for kLag, and the type for all
    int64_t number = 0;           // of kNtile: the tiles. Of kLag: the rows back, negative for LEAD
    std::optional<int> fallback;  // of kLag
  };

  std::vector<int> partition;
  std::vector<SortKey> order;
  Frame frame;
  std::vector<Call> calls;
  std::optional<WindowEnd> window;  // of its time window, or else its event time. Only the optimiser reads it
};

struct PlanNode {
  std::variant<Scan, Values, Filter, Project, Unnest, Watermark, AssignWindows, Aggregate, Join, SetOperation, Sort,
               Limit, TopRows, Over>
      step;
  std::vector<Column> columns;
  std::vector<PlanNode> inputs;

  template <typename Step>
  const Step* As() const {
    return std::get_if<Step>(&step);
  }

  // The nearest step of this type, going down through first inputs.
  template <typename Step>
  const Step* Find() const {
    return As<Step>() != nullptr || inputs.empty() ? As<Step>() : inputs[0].Find<Step>();
  }
};

struct InsertTarget {
  TableDefinition table;  // with its hints applied
  bool overwrite = false;
  RecordBatchPtr static_partition;
  bool deletes = false;  // DELETE: the query's rows are to be removed
};

// A SELECT, or an INSERT whose query gives exactly the target's columns.
struct Plan {
  PlanNode query;
  std::optional<InsertTarget> target;
};

}  // namespace aglet::sql
