// The scalar functions that DuckDB calls back.
#pragma once

#include <memory>
#include <string>

#include "base/runtime.h"
#include "exec/bounded/failure.h"
#include "exec/bounded/library.h"
#include "exec/bounded/statement.h"
#include "sql/evaluate.h"

namespace aglet::exec::bounded {

// Has our own evaluator compute an expression for DuckDB, a chunk at a time.
class Bridge {
 public:
  static Result<std::unique_ptr<Bridge>> Make(const Statement::Function& function, const Runtime& runtime,
                                              Failure& failure);

  // It must outlive the database.
  Status Register(duckdb_connection connection);

 private:
  Bridge(const Statement::Function& function, sql::Evaluator evaluator, Failure& failure);

  static void Call(duckdb_function_info info, duckdb_data_chunk arguments, duckdb_vector result);
  Status Evaluate(duckdb_data_chunk arguments, duckdb_vector result) const;

  std::string name_;
  std::shared_ptr<arrow::Schema> parameters_;
  std::shared_ptr<arrow::DataType> type_;
  sql::Evaluator evaluator_;
  Failure& failure_;
};

// What sums and frames need to work on values in the form of vectors.h. Each gives NULL for NULL.
//   float_of(INTEGER), double_of(BIGINT)    the DOUBLE that OrderedBits stand for
//   bits_of(DOUBLE)                         its OrderedBits
//   high_half(HUGEINT), low_half(HUGEINT)   a BIGINT and a UBIGINT, whose sums cannot overflow
//   join_halves(HUGEINT, HUGEINT)           the total of those two sums, or NULL if it has over 38 digits
//   wrapped(HUGEINT)                        the BIGINT that is left of it in Java
Status RegisterArithmetic(duckdb_connection connection);

}  // namespace aglet::exec::bounded
