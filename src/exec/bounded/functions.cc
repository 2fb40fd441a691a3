#include "exec/bounded/functions.h"

#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include <cstring>
#include <initializer_list>
#include <utility>

#include "exec/bounded/vectors.h"

namespace aglet::exec::bounded {
namespace {

using ScalarFunction = Owned<duckdb_scalar_function, &Library::destroy_scalar_function>;

ScalarFunction MakeFunction(const char* name, const LogicalType& result, duckdb_scalar_function_t body) {
  ScalarFunction function(Duck().create_scalar_function());
  Duck().scalar_function_set_name(function.get(), name);
  Duck().scalar_function_set_return_type(function.get(), result.get());
  Duck().scalar_function_set_function(function.get(), body);
  Duck().scalar_function_set_special_handling(function.get());
  return function;
}

Status RegisterFunction(duckdb_connection connection, const ScalarFunction& function) {
  if (Duck().register_scalar_function(connection, function.get()) == DuckDBSuccess) return Status::OK();
  return Status::UnknownError("DuckDB refused a function");
}

template <typename T>
const T* Argument(duckdb_data_chunk arguments, idx_t index) {
  return static_cast<const T*>(Duck().vector_get_data(Duck().data_chunk_get_vector(arguments, index)));
}

void CopyNulls(duckdb_data_chunk arguments, duckdb_vector result) {
  const uint64_t* validity = Duck().vector_get_validity(Duck().data_chunk_get_vector(arguments, 0));
  if (validity != nullptr) {
    std::memcpy(WritableValidity(result), validity, (Duck().data_chunk_get_size(arguments) + 7) / 8);
  }
}

template <typename In, auto kCompute>
void Unary(duckdb_function_info /*info*/, duckdb_data_chunk arguments, duckdb_vector result) {
  const In* values = Argument<In>(arguments, 0);
  std::transform(values, values + Duck().data_chunk_get_size(arguments),
                 static_cast<decltype(kCompute(In{}))*>(Duck().vector_get_data(result)),
                 [](In value) { return kCompute(value); });
  CopyNulls(arguments, result);
}

double FloatOf(int32_t bits) { return FromOrderedBits<float>(bits); }
int64_t HighHalf(duckdb_hugeint value) { return value.upper; }
uint64_t LowHalf(duckdb_hugeint value) { return value.lower; }

void JoinHalves(duckdb_function_info /*info*/, duckdb_data_chunk arguments, duckdb_vector result) {
  const auto* highs = Argument<duckdb_hugeint>(arguments, 0);
  const auto* lows = Argument<duckdb_hugeint>(arguments, 1);
  auto* totals = static_cast<duckdb_hugeint*>(Duck().vector_get_data(result));
  CopyNulls(arguments, result);
  const arrow::Decimal128 most = arrow::Decimal128::GetMaxValue(38);
  for (idx_t row = 0, rows = Duck().data_chunk_get_size(arguments); row < rows; ++row) {
    const arrow::Decimal128 high = arrow::Decimal128(highs[row].upper, highs[row].lower) + lows[row].upper;
    const auto upper = static_cast<int64_t>(high.low_bits());
    const arrow::Decimal128 total(upper, lows[row].lower);
    totals[row] = {lows[row].lower, upper};
    if (high != upper || total > most || total < -most) arrow::bit_util::ClearBit(WritableValidity(result), row);
  }
}

}  // namespace

Result<std::unique_ptr<Bridge>> Bridge::Make(const Statement::Function& function, const Runtime& runtime,
                                             Failure& failure) {
  ARROW_ASSIGN_OR_RAISE(sql::Evaluator evaluator, sql::Compile(function.expression, runtime.time_zone, *runtime.clock));
  return std::unique_ptr<Bridge>(new Bridge(function, std::move(evaluator), failure));
}

Bridge::Bridge(const Statement::Function& function, sql::Evaluator evaluator, Failure& failure)
    : name_(function.name),
      parameters_(ToArrowSchema(function.parameters)),
      type_(function.expression.type.ToArrow()),
      evaluator_(std::move(evaluator)),
      failure_(failure) {}

Status Bridge::Register(duckdb_connection connection) {
  const ScalarFunction function = MakeFunction(name_.c_str(), LogicalTypeOf(*type_), Call);
  for (const auto& parameter : parameters_->fields()) {
    Duck().scalar_function_add_parameter(function.get(), LogicalTypeOf(*parameter->type()).get());
  }
  // Any expression may fail, so DuckDB must not try it on other values than the plan does.
  Duck().scalar_function_set_volatile(function.get());
  Duck().scalar_function_set_extra_info(function.get(), this, nullptr);
  return RegisterFunction(connection, function);
}

void Bridge::Call(duckdb_function_info info, duckdb_data_chunk arguments, duckdb_vector result) {
  const auto& bridge = *static_cast<Bridge*>(Duck().scalar_function_get_extra_info(info));
  const Status status = bridge.Evaluate(arguments, result);
  if (status.ok()) return;
  bridge.failure_.Set(status);
  Duck().scalar_function_set_error(info, "an expression failed");
}

Status Bridge::Evaluate(duckdb_data_chunk arguments, duckdb_vector result) const {
  BatchBuilder builder(parameters_);
  ARROW_RETURN_NOT_OK(builder.Append(arguments));
  if (builder.rows() == 0) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, std::move(builder).Finish());
  ARROW_ASSIGN_OR_RAISE(const auto values, evaluator_(*batch));
  if (!values->type()->Equals(type_) || values->length() != batch->num_rows()) {
    return Status::UnknownError("an expression gave ", values->type()->ToString(), " for ", type_->ToString());
  }
  return WriteVector(*values, Text::kCopy, result);
}

Status RegisterArithmetic(duckdb_connection connection) {
  const auto add = [&](const char* name, std::initializer_list<duckdb_type> parameters, duckdb_type result,
                       duckdb_scalar_function_t body) {
    const ScalarFunction function = MakeFunction(name, LogicalType(Duck().create_logical_type(result)), body);
    for (const duckdb_type parameter : parameters) {
      Duck().scalar_function_add_parameter(function.get(), LogicalType(Duck().create_logical_type(parameter)).get());
    }
    return RegisterFunction(connection, function);
  };
  constexpr duckdb_type kBig = DUCKDB_TYPE_BIGINT;
  constexpr duckdb_type kHuge = DUCKDB_TYPE_HUGEINT;
  constexpr duckdb_type kDouble = DUCKDB_TYPE_DOUBLE;
  return add("float_of", {DUCKDB_TYPE_INTEGER}, kDouble, Unary<int32_t, FloatOf>) &
         add("double_of", {kBig}, kDouble, Unary<int64_t, FromOrderedBits<double, int64_t>>) &
         add("bits_of", {kDouble}, kBig, Unary<double, OrderedBits<int64_t, double>>) &
         add("high_half", {kHuge}, kBig, Unary<duckdb_hugeint, HighHalf>) &
         add("low_half", {kHuge}, DUCKDB_TYPE_UBIGINT, Unary<duckdb_hugeint, LowHalf>) &
         add("join_halves", {kHuge, kHuge}, kHuge, JoinHalves) &
         add("wrapped", {kHuge}, kBig, Unary<duckdb_hugeint, LowHalf>);
}

}  // namespace aglet::exec::bounded
