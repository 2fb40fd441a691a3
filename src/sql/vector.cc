#include "sql/vector.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_generate.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>
#include <vector>

#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

constexpr size_t kMinSpareBytes = 32;  // less is held in the string itself
constexpr size_t kMaxSpareBytes = 4 << 20;
constexpr size_t kMaxSpares = 8;
thread_local std::vector<std::string> spares;

alignas(Int128) constexpr char kZeros[sizeof(Int128)] = {};

bool HoldsBytes(const SqlType& type) { return IsText(type) || IsBytes(type); }

template <typename Wide, typename Narrow>
const char* Widen(const arrow::ArrayData& data, SpareBytes& scratch) {
  char* wide = scratch.Allocate(data.length * sizeof(Wide));
  std::copy_n(data.GetValues<Narrow>(1), data.length, reinterpret_cast<Wide*>(wide));
  return wide;
}

template <typename Narrow, typename Wide = Narrow>
Result<BufferPtr> Narrowed(const void* values, int64_t count) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr buffer, arrow::AllocateBuffer(count * sizeof(Narrow)));
  std::copy_n(static_cast<const Wide*>(values), count, buffer->mutable_data_as<Narrow>());
  return buffer;
}

}  // namespace

Result<ArrayDataPtr> ToArrayData(const Vector& vector, const SqlType& type, int64_t rows) {
  if (vector.array) return vector.array;
  ARROW_ASSIGN_OR_RAISE(const auto one, ToArray({&vector.constant, 1}, type));
  if (rows == 1) return one->data();
  if (IsNested(type)) return Pick({&one->data(), 1}, std::vector<RowRef>(rows, {0, 0}));
  ARROW_ASSIGN_OR_RAISE(const auto scalar, one->GetScalar(0));
  ARROW_ASSIGN_OR_RAISE(const auto all, arrow::MakeArrayFromScalar(*scalar, rows));
  return all->data();
}

Result<ArrayDataPtr> Pick(std::span<const ArrayDataPtr> sources, std::span<const RowRef> refs) {
  const auto schema = arrow::schema({arrow::field("", sources[0]->type)});
  std::vector<RecordBatchPtr> batches;
  for (const ArrayDataPtr& source : sources) {
    batches.push_back(arrow::RecordBatch::Make(schema, source->length, arrow::ArrayDataVector{source}));
  }
  ARROW_ASSIGN_OR_RAISE(const auto picked, GatherColumn(*schema, 0, batches, refs));
  return picked->data();
}

SpareBytes::~SpareBytes() {
  if (bytes_.capacity() < kMinSpareBytes || bytes_.capacity() > kMaxSpareBytes || spares.size() == kMaxSpares) return;
  spares.push_back(std::move(bytes_));
}

char* SpareBytes::Allocate(size_t bytes) {
  if (!spares.empty()) {
    bytes_ = std::move(spares.back());
    spares.pop_back();
  }
  bytes_.assign(bytes, 0);
  return bytes_.data();
}

Input::Input(const Vector& vector) {
  if (!vector.array || vector.array->type->id() == arrow::Type::NA) {
    ReadConstant(vector.constant);
    return;
  }
  const arrow::ArrayData& data = *vector.array;
  mask_ = -1;
  first_bit_ = data.offset;
  if (data.MayHaveNulls()) validity_ = data.buffers[0]->data();
  const int width = data.type->byte_width();
  if (arrow::is_binary_like(data.type->id())) {
    offsets_ = data.GetValues<int32_t>(1);
    values_ = data.GetValues<char>(2, 0);
  } else if (data.type->id() == arrow::Type::BOOL) {
    auto* wide = reinterpret_cast<int64_t*>(widened_.Allocate(data.length * sizeof(int64_t)));
    const auto* bits = data.GetValues<uint8_t>(1, 0);
    for (int64_t row = 0; row < data.length; ++row) wide[row] = arrow::bit_util::GetBit(bits, data.offset + row);
    values_ = widened_.bytes().data();
  } else if (data.type->id() == arrow::Type::FLOAT) {
    values_ = Widen<double, float>(data, widened_);
  } else if (width >= 8) {
    values_ = data.GetValues<char>(1, data.offset * width);
  } else if (width > 0) {
    values_ = (width == 4   ? Widen<int64_t, int32_t>
               : width == 2 ? Widen<int64_t, int16_t>
                            : Widen<int64_t, int8_t>)(data, widened_);
  }
}

void Input::ReadConstant(const Value& value) {
  offsets_ = constant_offsets_.data();
  if (value.is_null()) {
    values_ = kZeros;
    validity_ = reinterpret_cast<const uint8_t*>(kZeros);
  } else if (const auto* text = std::get_if<std::string>(&value.data)) {
    values_ = text->data();
    constant_offsets_[1] = static_cast<int32_t>(text->size());
  } else {
    values_ = std::visit([](const auto& held) { return reinterpret_cast<const char*>(&held); }, value.data);
  }
}

Output::Output(const Call& call) : call_(call) {
  const bool bytes = HoldsBytes(call.type);
  values_ =
      numbers_.Allocate(bytes ? (call.rows + 1) * 4 : call.rows * (call.type.kind == TypeKind::kDecimal ? 16 : 8));
  if (bytes) text_.Allocate(0);
}

Status Output::TooMuchText() { return Status::Invalid("the text of one batch of rows exceeds 1 GB"); }

void Output::SetNull(int64_t row) {
  if (validity_ == nullptr) {
    validity_ = reinterpret_cast<uint8_t*>(bitmap_.Allocate(call_.rows / 8 + 1));
    std::fill_n(validity_, call_.rows / 8 + 1, 0xFF);
  }
  arrow::bit_util::ClearBit(validity_, row);
}

void Output::TakeNullsOf(const Input& input) {
  if (input.validity_ == nullptr) return;
  const bool first = validity_ == nullptr;
  if (first) validity_ = reinterpret_cast<uint8_t*>(bitmap_.Allocate(call_.rows / 8 + 1));
  if (input.mask_ == 0) {
    std::fill_n(validity_, call_.rows / 8 + 1, 0);
  } else if (first) {
    arrow::internal::CopyBitmap(input.validity_, input.first_bit_, call_.rows, validity_, 0);
  } else {
    arrow::internal::BitmapAnd(validity_, 0, input.validity_, input.first_bit_, call_.rows, 0, validity_);
  }
}

bool Output::Fail(int64_t row, const Status& status) {
  if (!call_.null_on_error || text().size() > kMaxTextBytes) {
    status_ = status;
    return false;
  }
  SetNull(row);
  return !HoldsBytes(call_.type) || EndText(row);
}

Value Output::FirstValue() {
  if (IsNull(0)) return {};
  if (HoldsBytes(call_.type)) return {text()};
  if (call_.type.kind == TypeKind::kDecimal) return {arrow::Decimal128(reinterpret_cast<const uint8_t*>(values_))};
  const double real = *reinterpret_cast<const double*>(values_);
  if (IsReal(call_.type)) return {call_.type.kind == TypeKind::kFloat ? double{static_cast<float>(real)} : real};
  return {Wrap(*reinterpret_cast<const int64_t*>(values_), call_.type.kind)};
}

Result<BufferPtr> Output::FinishValues() {
  const int64_t rows = call_.rows;
  if (HoldsBytes(call_.type)) {
    // NULL rows were skipped.
    auto* offsets = reinterpret_cast<int32_t*>(values_);
    for (int64_t row = 0; validity_ != nullptr && row < rows; ++row)
      offsets[row + 1] = std::max(offsets[row + 1], offsets[row]);
    return Narrowed<int32_t>(values_, rows + 1);
  }
  switch (call_.type.kind) {
    case TypeKind::kBoolean: {
      ARROW_ASSIGN_OR_RAISE(BufferPtr bits, arrow::AllocateEmptyBitmap(rows));
      const auto* next = reinterpret_cast<const int64_t*>(values_);
      arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, rows, [&] { return *next++ != 0; });
      return bits;
    }
    case TypeKind::kTinyInt: return Narrowed<int8_t, int64_t>(values_, rows);
    case TypeKind::kSmallInt: return Narrowed<int16_t, int64_t>(values_, rows);
    case TypeKind::kInt:
    case TypeKind::kDate:
    case TypeKind::kTime:
    case TypeKind::kMonths: return Narrowed<int32_t, int64_t>(values_, rows);
    case TypeKind::kFloat: return Narrowed<float, double>(values_, rows);
    default: return Narrowed<char>(values_, std::ssize(numbers_.bytes()));
  }
}

Result<Vector> Output::Finish() {
  ARROW_RETURN_NOT_OK(status_);
  if (call_.once || call_.type.kind == TypeKind::kNull) return Vector{.constant = call_.once ? FirstValue() : Value{}};
  arrow::BufferVector buffers(HoldsBytes(call_.type) ? 3 : 2);
  if (validity_ != nullptr) {
    ARROW_ASSIGN_OR_RAISE(buffers[0], Narrowed<uint8_t>(validity_, call_.rows / 8 + 1));
  }
  ARROW_ASSIGN_OR_RAISE(buffers[1], FinishValues());
  if (buffers.size() == 3) {
    ARROW_ASSIGN_OR_RAISE(buffers[2], Narrowed<char>(text().data(), std::ssize(text())));
  }
  return Vector{arrow::ArrayData::Make(call_.type.ToArrow(), call_.rows, std::move(buffers))};
}

}  // namespace aglet::sql
