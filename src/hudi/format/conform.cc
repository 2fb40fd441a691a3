#include "hudi/format/conform.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/type.h>

#include <utility>

#include "base/calendar.h"
#include "hudi/format/java_text.h"

namespace aglet::hudi {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

bool IsNumber(Type::type id) { return arrow::is_numeric(id) || arrow::is_decimal(id); }
bool IsBinary(Type::type id) { return arrow::is_base_binary_like(id) || id == Type::FIXED_SIZE_BINARY; }
bool IsTemporal(Type::type id) { return id == Type::DATE32 || id == Type::TIMESTAMP || arrow::is_time(id); }

// The same buffers under another type.
ArrayPtr Relabel(const arrow::Array& values, TypePtr type) {
  std::shared_ptr<arrow::ArrayData> data = values.data()->Copy();
  data->type = std::move(type);
  return arrow::MakeArray(data);
}

TypePtr IntegerOfSameWidth(const arrow::DataType& type) {
  return type.bit_width() == 32 ? arrow::int32() : arrow::int64();
}

Result<ArrayPtr> Cast(const arrow::Array& values, const TypePtr& wanted) {
  arrow::compute::CastOptions options;
  options.allow_float_truncate = true;  // a long may lose digits as a float, as in Java
  options.allow_time_truncate = true;
  return arrow::compute::Cast(values, wanted, options);
}

Result<ArrayPtr> ConformTimestamps(const ArrayPtr& values, const TypePtr& wanted) {
  const auto unit = [](const TypePtr& type) { return static_cast<const arrow::TimestampType&>(*type).unit(); };
  const int steps = unit(values->type()) - unit(wanted);
  if (steps <= 0) return Cast(*values, wanted);

  // Arrow would round towards 1970.
  int64_t divisor = 1;
  for (int i = 0; i < steps; ++i) divisor *= 1000;
  std::shared_ptr<arrow::ArrayData> data = values->data()->Copy();
  const auto* fine = data->GetValues<int64_t>(1);
  ARROW_ASSIGN_OR_RAISE(data->buffers[1], arrow::AllocateBuffer((data->offset + data->length) * 8));
  auto* coarse = data->GetMutableValues<int64_t>(1);
  for (int64_t row = 0; row < data->length; ++row) coarse[row] = FloorDivide(fine[row], divisor);
  data->type = wanted;
  return arrow::MakeArray(data);
}

// Structs, lists and maps keep their own buffers, and get new children.
Result<ArrayPtr> ConformNested(const arrow::Array& values, const TypePtr& wanted) {
  std::shared_ptr<arrow::ArrayData> data = values.data()->Copy();
  data->type = wanted;
  data->child_data.clear();
  for (const auto& field : wanted->fields()) {
    int source = 0;
    if (wanted->id() == Type::STRUCT) {
      source = static_cast<const arrow::StructType&>(*values.type()).GetFieldIndex(field->name());
    }
    Result<ArrayPtr> child = source < 0 ? arrow::MakeArrayOfNull(field->type(), data->offset + data->length)
                                        : Conform(arrow::MakeArray(values.data()->child_data[source]), field->type());
    ARROW_RETURN_NOT_OK(child);
    data->child_data.push_back((*child)->data());
  }
  if (wanted->id() == Type::MAP) {
    const arrow::ArrayData& pairs = *data->child_data[0];
    if (pairs.GetNullCount() > 0 || pairs.child_data[0]->GetNullCount() > 0)
      return Status::Invalid("a map has a NULL key");
  }
  return arrow::MakeArray(data);
}

}  // namespace

Result<ArrayPtr> Conform(const ArrayPtr& values, const TypePtr& wanted) {
  if (values->type()->Equals(*wanted)) return values;
  const Type::type from = values->type_id();
  const Type::type to = wanted->id();
  if (from == Type::NA) return arrow::MakeArrayOfNull(wanted, values->length());
  const bool pairs_to_map = from == Type::LIST && to == Type::MAP;
  if ((from == to && arrow::is_nested(to)) || pairs_to_map) return ConformNested(*values, wanted);
  if (from == to && to == Type::TIMESTAMP) return ConformTimestamps(values, wanted);
  if (to == Type::STRING && (IsNumber(from) || from == Type::DATE32)) return ToJavaText(values);
  if (arrow::is_integer(from) && arrow::is_decimal(to)) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr decimals, Cast(*values, arrow::decimal128(20, 0)));
    return Cast(*decimals, wanted);
  }
  if ((arrow::is_integer(from) && IsNumber(to)) || (arrow::is_floating(from) && arrow::is_floating(to)) ||
      (arrow::is_decimal(from) && arrow::is_decimal(to)) || (IsBinary(from) && IsBinary(to)) ||
      (arrow::is_time(from) && arrow::is_time(to))) {
    return Cast(*values, wanted);
  }
  // Parquet files hold some of these as bare numbers.
  if (arrow::is_integer(from) && IsTemporal(to)) {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr integers, Conform(values, IntegerOfSameWidth(*wanted)));
    return Relabel(*integers, wanted);
  }
  if (IsTemporal(from) && arrow::is_integer(to)) {
    return Conform(Relabel(*values, IntegerOfSameWidth(*values->type())), wanted);
  }
  return Status::Invalid("cannot convert ", values->type()->ToString(), " to ", wanted->ToString());
}

Result<RecordBatchPtr> Conform(const RecordBatchPtr& rows, const std::shared_ptr<arrow::Schema>& wanted) {
  if (rows->schema() == wanted) return rows;
  arrow::ArrayVector columns;
  columns.reserve(wanted->num_fields());
  for (const auto& field : wanted->fields()) {
    const ArrayPtr found = rows->GetColumnByName(field->name());
    Result<ArrayPtr> column =
        found ? Conform(found, field->type()) : arrow::MakeArrayOfNull(field->type(), rows->num_rows());
    if (!column.ok()) return Annotate(column.status(), "column `" + field->name() + "`");
    columns.push_back(*std::move(column));
  }
  return arrow::RecordBatch::Make(wanted, rows->num_rows(), std::move(columns));
}

}  // namespace aglet::hudi
