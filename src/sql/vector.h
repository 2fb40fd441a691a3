// The values of an expression for the rows of a batch, and the loop that computes them from other such values.
//
// Whatever their widths in Arrow, values are seen in four forms, as in a Value: int64_t (booleans, integers, dates,
// times and intervals), double, Int128 (a decimal's digits) and std::string_view. A result is narrowed to its type as
// Java narrows, so integers wrap.
#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/clock.h"
#include "base/gather.h"
#include "sql/decimal.h"
#include "sql/expression.h"

namespace aglet::sql {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;

struct Vector {
  ArrayDataPtr array;
  Value constant;  // the value of every row, if there is no array
};

Result<ArrayDataPtr> ToArrayData(const Vector& vector, const SqlType& type, int64_t rows);

// The rows that `refs` name in arrays of one type.
Result<ArrayDataPtr> Pick(std::span<const ArrayDataPtr> sources, std::span<const RowRef> refs);

struct Sequences;

// One computation over a batch.
struct Call {
  const SqlType& type;  // of the result
  std::span<const Vector> arguments;
  std::span<const Expression> operands;  // whose values the arguments are
  absl::TimeZone zone;
  TimePoint now;
  int64_t rows = 1;
  bool once = false;  // the result is the same for all rows, so `rows` is 1
  bool null_on_error = false;
  Sequences* sequences = nullptr;  // for a random function

  const SqlType& TypeOf(size_t index) const { return operands[index].type; }
  // An argument that is known to be constant text.
  const std::string& Keyword(size_t index) const { return arguments[index].constant.bytes(); }
};

// Memory that is handed from one batch to the next on the same thread.
class SpareBytes {
 public:
  SpareBytes() = default;
  ~SpareBytes();
  SpareBytes(const SpareBytes&) = delete;
  SpareBytes& operator=(const SpareBytes&) = delete;

  // Room for that many zeroed bytes. To be called once.
  char* Allocate(size_t bytes);
  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

// Reads a vector, which must outlive it. Of a nested one it tells only which rows are NULL.
class Input {
 public:
  explicit Input(const Vector& vector);
  explicit Input(const Value& constant) { ReadConstant(constant); }

  bool IsNull(int64_t row) const {
    const int64_t bit = first_bit_ + (row & mask_);
    return validity_ != nullptr && (validity_[bit >> 3] >> (bit & 7) & 1) == 0;
  }

  template <typename T>
  T Get(int64_t row) const {
    row &= mask_;
    if constexpr (std::is_same_v<T, std::string_view>) {
      return {values_ + offsets_[row], static_cast<size_t>(offsets_[row + 1] - offsets_[row])};
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Int128>) {
      T value;
      std::memcpy(&value, values_ + row * sizeof value, sizeof value);
      return value;
    } else {
      return IsNull(row) ? T() : T(Get<typename T::value_type>(row));
    }
  }

 private:
  friend class Output;

  void ReadConstant(const Value& value);

  const char* values_ = nullptr;
  const int32_t* offsets_ = nullptr;
  const uint8_t* validity_ = nullptr;
  int64_t first_bit_ = 0;
  int64_t mask_ = 0;  // zero makes every row the first
  std::array<int32_t, 2> constant_offsets_{};
  SpareBytes widened_;
};

// Collects the result of a call, row by row in order. Each Put returns false if the call has failed.
class Output {
 public:
  explicit Output(const Call& call);

  // Before the first row: a row that is NULL in `input` is NULL here.
  void TakeNullsOf(const Input& input);
  bool IsNull(int64_t row) const { return validity_ != nullptr && (validity_[row >> 3] >> (row & 7) & 1) == 0; }
  void SetNull(int64_t row);

  template <typename T>
  bool Put(int64_t row, const T& value) {
    if constexpr (std::is_same_v<T, std::string_view>) {
      text() += value;
      return EndText(row);
    } else if constexpr (std::is_same_v<T, double> || std::is_same_v<T, Int128>) {
      std::memcpy(values_ + row * sizeof value, &value, sizeof value);
    } else {
      static_assert(std::is_integral_v<T>);
      reinterpret_cast<int64_t*>(values_)[row] = static_cast<int64_t>(value);
    }
    return true;
  }
  template <typename T>
  bool Put(int64_t row, const std::optional<T>& value) {
    if (!value) SetNull(row);
    return !value || Put(row, *value);
  }
  template <typename T>
  bool Put(int64_t row, const Result<T>& value) {
    return value.ok() ? Put(row, value.ValueUnsafe()) : Fail(row, value.status());
  }

  // A row's text may instead be appended to text(), which holds the earlier rows', and then ended.
  std::string& text() { return text_.bytes(); }
  bool EndText(int64_t row) {
    reinterpret_cast<int32_t*>(values_)[row + 1] = static_cast<int32_t>(text().size());
    return text().size() <= kMaxTextBytes || Fail(row, TooMuchText());
  }
  bool EndText(int64_t row, bool valid) {
    if (!valid) SetNull(row);
    return EndText(row);
  }
  bool EndText(int64_t row, const Status& status) { return status.ok() ? EndText(row) : Fail(row, status); }
  bool EndText(int64_t row, const Result<bool>& valid) {
    return valid.ok() ? EndText(row, *valid) : Fail(row, valid.status());
  }

  Result<Vector> Finish();

  static constexpr size_t kMaxTextBytes = 1 << 30;
  static Status TooMuchText();

 private:
  bool Fail(int64_t row, const Status& status);
  Value FirstValue();
  Result<std::shared_ptr<arrow::Buffer>> FinishValues();

  const Call& call_;
  SpareBytes numbers_;  // or the offsets of text
  SpareBytes text_;
  SpareBytes bitmap_;
  char* values_ = nullptr;
  uint8_t* validity_ = nullptr;
  Status status_;
};

namespace internal {

template <typename T>
constexpr bool kTakesNull = requires(T value) { value.has_value(); };

template <typename... Parameters, typename Step, size_t... kIndex>
Result<Vector> Loop(const Call& call, Step step, std::index_sequence<kIndex...> /*indices*/) {
  [[maybe_unused]] const std::array<Input, sizeof...(kIndex)> inputs = {Input(call.arguments[kIndex])...};
  Output out(call);
  ((kTakesNull<Parameters> ? void() : out.TakeNullsOf(inputs[kIndex])), ...);
  for (int64_t row = 0, rows = call.rows; row < rows; ++row) {
    if (!out.IsNull(row) && !step(out, row, inputs[kIndex].template Get<Parameters>(row)...)) break;
  }
  return out.Finish();
}

template <typename F, typename R, typename... Parameters>
Result<Vector> Map(const Call& call, F& function, std::function<R(Parameters...)>* /*signature*/) {
  const auto step = [&](Output& out, int64_t row, Parameters... values) { return out.Put(row, function(values...)); };
  return Loop<Parameters...>(call, step, std::index_sequence_for<Parameters...>());
}

template <typename F, typename R, typename... Parameters>
Result<Vector> Map(const Call& call, F& function, std::function<R(std::string&, Parameters...)>* /*signature*/) {
  const auto step = [&](Output& out, int64_t row, Parameters... values) {
    if constexpr (std::is_void_v<R>) {
      function(out.text(), values...);
      return out.EndText(row);
    } else {
      return out.EndText(row, function(out.text(), values...));
    }
  };
  return Loop<Parameters...>(call, step, std::index_sequence_for<Parameters...>());
}

}  // namespace internal

// Calls `function` with the first arguments of each row. A NULL argument makes the row NULL without a call, unless its
// parameter is a std::optional. The function returns one of the four forms, which may be in a std::optional (none is
// NULL) and that in a Result. Or it takes a std::string& first, to which it appends its text, and returns nothing,
// whether the row is valid, a Status or a Result<bool>.
template <typename F>
Result<Vector> Map(const Call& call, F function) {
  return internal::Map(call, function, static_cast<decltype(std::function{function})*>(nullptr));
}

// Calls `visit` with a value of the form that a type has, unless it is nested.
template <typename Visitor>
auto VisitForm(const SqlType& type, Visitor visit) {
  if (type.kind == TypeKind::kDecimal) return visit(Int128{});
  if (type.kind == TypeKind::kFloat || type.kind == TypeKind::kDouble) return visit(double{});
  if (type.kind >= TypeKind::kChar && type.kind <= TypeKind::kVarbinary) return visit(std::string_view{});
  return visit(int64_t{});
}

}  // namespace aglet::sql
