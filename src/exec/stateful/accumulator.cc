#include "exec/stateful/accumulator.h"

#include <arrow/array/data.h>
#include <arrow/type_traits.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <limits>

#include "base/compare.h"
#include "exec/stateful/arrivals.h"

namespace aglet::exec {
namespace {

using Function = sql::AggregateCall::Function;

constexpr Int128 kTenTo19 = 10'000'000'000'000'000'000ULL;
constexpr Int128 kDecimalLimit = kTenTo19 * kTenTo19;

template <typename Visit>
void ForEachValid(const arrow::ArrayData& data, Visit visit) {
  const uint8_t* validity = data.MayHaveNulls() ? data.buffers[0]->data() : nullptr;
  for (int64_t row = 0; row < data.length; ++row) {
    if (validity == nullptr || arrow::bit_util::GetBit(validity, data.offset + row)) visit(row);
  }
}

// The row of the least or greatest value, of which there must be one.
int64_t ExtremeRow(const arrow::ArrayData& data, bool greatest) {
  int64_t best = 0;
  while (data.IsNull(best)) ++best;
  const auto among = [&](auto value_at) {
    auto extreme = value_at(best);
    ForEachValid(data, [&](int64_t row) {
      if (greatest ? value_at(row) > extreme : value_at(row) < extreme) extreme = value_at(best = row);
    });
  };
  const int integer_bytes = arrow::is_floating(data.type->id()) ? 0 : data.type->byte_width();
  if (integer_bytes == 8) {
    among([values = data.GetValues<int64_t>(1)](int64_t row) { return values[row]; });
  } else if (integer_bytes == 4) {
    among([values = data.GetValues<int32_t>(1)](int64_t row) { return values[row]; });
  } else if (data.type->id() == arrow::Type::DOUBLE) {
    among([values = data.GetValues<double>(1)](int64_t row) { return OrderedBits(values[row]); });
  } else if (data.type->id() == arrow::Type::FLOAT) {
    among([values = data.GetValues<float>(1)](int64_t row) { return OrderedBits(values[row]); });
  } else {
    const ValueComparator compare = ComparatorFor(*data.type);
    ForEachValid(data, [&](int64_t row) {
      if (const auto order = compare(data, row, data, best); greatest ? order > 0 : order < 0) best = row;
    });
  }
  return best;
}

}  // namespace

void Accumulator::Sum::AddExact(Int128 value) {
  if (__builtin_add_overflow(exact, value, &exact)) wraps += value > 0 ? 1 : -1;
}

void Accumulator::Sum::AddDouble(double value, int sign) {
  if (std::isfinite(value)) {
    finite += sign * value;
    return;
  }
  if (!(value < 0)) infinities += sign;
  if (!(value > 0)) negative_infinities += sign;
}

Accumulator::Accumulator(sql::AggregateCall call, bool retracts, StateStore& store)
    : call_(std::move(call)), retracts_(retracts), form_(FormOf(call_, retracts)), store_(store) {
  if (call_.function == Function::kMin || call_.function == Function::kMax) call_.distinct = false;
}

Accumulator::Form Accumulator::FormOf(const sql::AggregateCall& call, bool retracts) {
  switch (call.function) {
    case Function::kCount: return Form::kCount;
    case Function::kSum: return call.type.kind == TypeKind::kDouble ? Form::kDoubleSum : Form::kExactSum;
    case Function::kMin:
    case Function::kMax: return retracts ? Form::kValueCounts : Form::kOneValue;
    case Function::kFirst:
    case Function::kLast: return retracts ? Form::kSequence : Form::kOneValue;
    case Function::kList: break;
  }
  return Form::kSequence;
}

EncodedRows Accumulator::Arguments(const arrow::RecordBatch& batch) const {
  if (!call_.argument) return {.rows = std::vector(batch.num_rows(), std::string_view(&kValueByte, 1))};
  return EncodeColumns(batch, {&*call_.argument, 1});
}

void Accumulator::Add(std::string_view value, int sign) {
  if (value[0] == kNullByte) return;
  if (call_.distinct) {
    SortedMap seen(store_, distinct_);
    // Without retractions a value need not be counted, and then its page stays as it was saved.
    if (!retracts_ && seen.Find(value)) return;
    if (seen.Count(value, sign) != (sign > 0 ? 0 : 1)) return;
  }
  Accumulate(value, sign);
}

bool Accumulator::gathers() const {
  if (form_ == Form::kValueCounts) return SortedMap::HasPages(values_);
  return form_ <= Form::kExactSum && SortedMap::HasPages(distinct_);
}

// In order, equal values are counted once and neighbours share a page.
void Accumulator::Insert(const RowList& values) {
  if (values.size() == 0) return;
  std::vector<std::string_view> distinct;
  std::vector<int64_t> counts;
  const RowList sorted = InOrder(values, SortedOrder(values));
  for (size_t i = 0; i < sorted.size(); ++i) {
    const std::string_view value = sorted[i];
    if (value[0] == kNullByte) continue;
    if (distinct.empty() || distinct.back() != value) {
      distinct.push_back(value);
      counts.push_back(0);
    }
    ++counts.back();
  }
  Numbers count;
  SortedMap(store_, call_.distinct ? distinct_ : values_).UpdateAll(distinct, [&](size_t i, SortedMap::Value old) {
    if (!old && call_.distinct) Accumulate(distinct[i], 1);
    return old && !retracts_ ? old : SortedMap::Value(count = Numbers((old ? IntegerOf(*old) : 0) + counts[i]));
  });
}

void Accumulator::Accumulate(std::string_view value, int sign) {
  const char* in = value.data();
  switch (form_) {
    case Form::kCount: break;
    case Form::kExactSum: sum_.AddExact(sign * ReadInteger<Int128>(in)); break;
    case Form::kDoubleSum: sum_.AddDouble(ReadDouble(in), sign); break;
    case Form::kOneValue: return KeepIfBetter(value);
    case Form::kValueCounts: SortedMap(store_, values_).Count(value, sign); return;
    case Form::kSequence: return AddToSequence(value, sign);
  }
  sum_.count += sign;
  if (sum_.count <= 0) sum_ = {};
}

void Accumulator::KeepIfBetter(std::string_view value) {
  if (values_.empty() || call_.function == Function::kLast || (call_.function == Function::kMin && value < values_) ||
      (call_.function == Function::kMax && value > values_)) {
    values_ = value;
  }
}

void Accumulator::AddToSequence(std::string_view value, int sign) {
  SortedMap sequence(store_, values_);
  if (sign > 0) {
    const int64_t number = store_.NextNumber();
    sequence.Put(Numbers(number), value);
    if (retracts_) NoteArrival(store_, arrivals_, value, number);
    return;
  }
  const auto holds_value = [&](int64_t number) { return sequence.Find(Numbers(number)) == value; };
  if (const auto number = TakeArrival(store_, arrivals_, value, holds_value)) sequence.Erase(Numbers(*number));
}

bool Accumulator::summarizes() const {
  // A large double that is retracted must go before a small one comes, or it would swallow that.
  if (call_.distinct || (retracts_ && form_ == Form::kDoubleSum)) return false;
  if (call_.function == Function::kCount || call_.function == Function::kSum) return true;
  return !retracts_ && (call_.function == Function::kMin || call_.function == Function::kMax) &&
         ComparatorFor(*call_.type.ToArrow()) != nullptr;
}

Accumulator::Summary Accumulator::Summarize(const ChangeBatch& batch) const {
  const arrow::ArrayData* data = call_.argument ? batch.rows->column_data()[*call_.argument].get() : nullptr;
  const int64_t values = batch.size() - (data != nullptr ? data->GetNullCount() : 0);
  if (values == 0) return {};
  if (form_ == Form::kOneValue) {
    const int64_t row = ExtremeRow(*data, call_.function == Function::kMax);
    return {.extreme = std::string(Arguments(*batch.rows->Slice(row, 1))[0])};
  }
  int64_t retractions = 0;
  for (int64_t row = 0; row < std::ssize(batch.kinds); ++row)
    retractions += IsRetraction(batch.kinds[row]) && (values == batch.size() || data->IsValid(row)) ? 1 : 0;
  Sum sum{.count = values - 2 * retractions};
  const auto for_each = [&](auto add) {
    if (retractions == 0) return ForEachValid(*data, [&](int64_t row) { add(row, 1); });
    ForEachValid(*data, [&](int64_t row) { add(row, IsRetraction(batch.kinds[row]) ? -1 : 1); });
  };
  if (form_ == Form::kDoubleSum) {
    ForEachValid(*data, [&, reals = data->GetValues<double>(1)](int64_t row) { sum.AddDouble(reals[row], 1); });
  } else if (form_ == Form::kExactSum && call_.type.kind == TypeKind::kDecimal) {
    for_each([&, decimals = data->GetValues<arrow::Decimal128>(1)](int64_t row, int sign) {
      sum.AddExact(sign * (Int128{decimals[row].high_bits()} << 64 | decimals[row].low_bits()));
    });
  } else if (form_ == Form::kExactSum) {
    for_each([&, integers = data->GetValues<int64_t>(1)](int64_t row, int sign) {
      sum.exact += sign * Int128{integers[row]};
    });
  }
  return {sum, retractions};
}

void Accumulator::Add(const Summary& summary) {
  if (!summary.extreme.empty()) KeepIfBetter(summary.extreme);
  sum_.count += summary.sum.count;
  sum_.AddExact(summary.sum.exact);
  sum_.wraps += summary.sum.wraps;
  sum_.finite += summary.sum.finite;
  sum_.infinities += summary.sum.infinities;
  sum_.negative_infinities += summary.sum.negative_infinities;
}

void Accumulator::AppendResult(std::string& out) {
  if (form_ == Form::kCount) return AppendInteger(out, sum_.count);
  if (form_ == Form::kExactSum && !call_.type.nullable) return AppendExactSum(out);
  if (sum_.count == 0 && values_.empty()) return out.push_back(kNullByte);
  if (form_ == Form::kExactSum) return AppendExactSum(out);
  if (form_ == Form::kDoubleSum) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    return AppendDouble(
        out, sum_.finite + (sum_.infinities > 0 ? kInfinity : 0) - (sum_.negative_infinities > 0 ? kInfinity : 0));
  }
  SortedMap values(store_, values_);
  if (form_ == Form::kOneValue) {
    out += values_;
  } else if (call_.function == Function::kList) {
    out += kValueByte;
    values.Walk("", [&](SortedMap::Cursor& item) {
      (out += kValueByte) += item.value;
      return true;
    });
    out += kNullByte;
  } else {
    const bool last = call_.function == Function::kMax || call_.function == Function::kLast;
    if (last ? values.Last(entry_) : values.First(entry_)) out += form_ == Form::kSequence ? entry_.value : entry_.key;
  }
}

void Accumulator::AppendExactSum(std::string& out) const {
  if (call_.type.kind != TypeKind::kDecimal) return AppendInteger(out, static_cast<int64_t>(sum_.exact));
  if (sum_.wraps != 0 || sum_.exact >= kDecimalLimit || sum_.exact <= -kDecimalLimit) return out.push_back(kNullByte);
  AppendInteger(out, sum_.exact);
}

void Accumulator::Reset() {
  sum_ = {};
  values_.clear();
  arrivals_.clear();
  distinct_.clear();
}

void Accumulator::Clear() {
  if (form_ != Form::kOneValue) SortedMap(store_, values_).Clear();
  SortedMap(store_, arrivals_).Clear();
  SortedMap(store_, distinct_).Clear();
  Reset();
}

void Accumulator::Load(const char*& in) {
  if (call_.distinct) distinct_ = ReadSized(in);
  if (form_ >= Form::kOneValue) {
    values_ = ReadSized(in);
    if (form_ == Form::kSequence) arrivals_ = ReadSized(in);
    return;
  }
  sum_.count = ReadInteger(in);
  if (form_ == Form::kExactSum) {
    sum_.exact = ReadInteger<Int128>(in);
    sum_.wraps = ReadInteger(in);
  } else if (form_ == Form::kDoubleSum) {
    sum_.finite = ReadDouble(in);
    sum_.infinities = ReadInteger(in);
    sum_.negative_infinities = ReadInteger(in);
  }
}

void Accumulator::Save(std::string& out) const {
  if (call_.distinct) AppendSized(out, distinct_);
  if (form_ >= Form::kOneValue) {
    AppendSized(out, values_);
    if (form_ == Form::kSequence) AppendSized(out, arrivals_);
    return;
  }
  AppendInteger(out, sum_.count);
  if (form_ == Form::kExactSum) {
    AppendInteger(out, sum_.exact);
    AppendInteger(out, sum_.wraps);
  } else if (form_ == Form::kDoubleSum) {
    AppendDouble(out, sum_.finite);
    AppendInteger(out, sum_.infinities);
    AppendInteger(out, sum_.negative_infinities);
  }
}

}  // namespace aglet::exec
