#include "connectors/memory/arrow_types.h"

#include <arrow/array.h>
#include <arrow/buffer_builder.h>
#include <arrow/builder.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/key_value_metadata.h>

#include <utility>

#include "base/decimal_digits.h"

namespace aglet::memory {
namespace {

using arrow::Type;
using ArrayPtr = std::shared_ptr<arrow::Array>;

constexpr int kUnsignedLongDigits = 20;

Status NoSqlType(std::string_view type) { return Status::NotImplemented("no SQL type holds ", type, " exactly"); }

Result<SqlType> WithChildren(TypeKind kind, const arrow::FieldVector& fields) {
  SqlType type{kind};
  for (const auto& field : fields) {
    if (FindColumn(type.children, field->name())) return Status::Invalid("the field `", field->name(), "` is twice");
    ARROW_ASSIGN_OR_RAISE(SqlType child, SqlTypeOf(*field));
    type.children.push_back({field->name(), std::move(child)});
  }
  return type;
}

// Compact, so that its first row is bit 0.
Result<std::shared_ptr<arrow::Buffer>> ValidityOf(const arrow::Array& values) {
  if (values.null_count() == 0) return nullptr;
  return arrow::internal::CopyBitmap(arrow::default_memory_pool(), values.null_bitmap_data(), values.offset(),
                                     values.length());
}

// Arrow's own cast would take time and offsets for all that lies before a slice.
template <typename Strings>
Result<ArrayPtr> CopyStrings(const arrow::Array& values, const SqlType& type) {
  const auto& strings = static_cast<const Strings&>(values);
  int64_t bytes = 0;
  for (int64_t row = 0; row < strings.length(); ++row) bytes += strings.IsNull(row) ? 0 : strings.GetView(row).size();
  arrow::BinaryBuilder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(strings.length()));
  ARROW_RETURN_NOT_OK(builder.ReserveData(bytes));
  for (int64_t row = 0; row < strings.length(); ++row) {
    if (strings.IsNull(row)) {
      builder.UnsafeAppendNull();
    } else {
      builder.UnsafeAppend(strings.GetView(row));
    }
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr copy, builder.Finish());
  return copy->View(type.ToArrow());
}

}  // namespace

Result<SqlType> SqlTypeOf(const arrow::Field& field) {
  const arrow::DataType& type = *field.type();
  // An extension that Arrow does not know, such as pandas' periods, arrives as its bare storage.
  if (field.HasMetadata() && field.metadata()->Contains("ARROW:extension:name"))
    return NoSqlType(*field.metadata()->Get("ARROW:extension:name"));
  switch (type.id()) {
    case Type::NA: return SqlType{TypeKind::kNull};
    case Type::BOOL: return SqlType{TypeKind::kBoolean};
    case Type::INT8: return SqlType{TypeKind::kTinyInt};
    case Type::UINT8:
    case Type::INT16: return SqlType{TypeKind::kSmallInt};
    case Type::UINT16:
    case Type::INT32: return SqlType{TypeKind::kInt};
    case Type::UINT32:
    case Type::INT64: return SqlType{TypeKind::kBigInt};
    case Type::UINT64: return SqlType{TypeKind::kDecimal, kUnsignedLongDigits};
    case Type::HALF_FLOAT:
    case Type::FLOAT: return SqlType{TypeKind::kFloat};
    case Type::DOUBLE: return SqlType{TypeKind::kDouble};
    case Type::DECIMAL32:
    case Type::DECIMAL64:
    case Type::DECIMAL128:
    case Type::DECIMAL256: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      const int scale = std::max(decimal.scale(), 0);
      const int digits = std::max(decimal.precision() - decimal.scale(), 0) + scale;
      if (digits > kMaxDecimalDigits) break;
      return SqlType{TypeKind::kDecimal, digits, scale};
    }
    case Type::STRING:
    case Type::LARGE_STRING:
    case Type::STRING_VIEW: return SqlType{TypeKind::kVarchar, SqlType::kUnlimited};
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::BINARY_VIEW:
    case Type::FIXED_SIZE_BINARY: return SqlType{TypeKind::kVarbinary, SqlType::kUnlimited};
    case Type::DATE32:
    case Type::DATE64: return SqlType{TypeKind::kDate};
    case Type::TIME32:
    case Type::TIME64: return SqlType{TypeKind::kTime, 3};
    case Type::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      return SqlType{timestamp.timezone().empty() ? TypeKind::kTimestamp : TypeKind::kTimestampLtz,
                     3 * static_cast<int>(timestamp.unit())};
    }
    case Type::DURATION: return SqlType{TypeKind::kMillis};
    case Type::LIST:
    case Type::LARGE_LIST:
    case Type::LIST_VIEW:
    case Type::LARGE_LIST_VIEW:
    case Type::FIXED_SIZE_LIST: return WithChildren(TypeKind::kArray, {type.field(0)->WithName("element")});
    case Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return WithChildren(TypeKind::kMap, {map.key_field()->WithName("key"), map.item_field()->WithName("value")});
    }
    case Type::STRUCT:
      if (type.num_fields() == 0) break;
      return WithChildren(TypeKind::kRow, type.fields());
    case Type::DICTIONARY: return SqlTypeOf({"", static_cast<const arrow::DictionaryType&>(type).value_type()});
    case Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() != "arrow.json" && extension.extension_name() != "arrow.uuid") break;
      return SqlTypeOf({"", extension.storage_type()});
    }
    default: break;
  }
  return NoSqlType(type.ToString());
}

Result<ArrayPtr> Converter::Convert(const ArrayPtr& values, const SqlType& type) {
  switch (values->type_id()) {
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY: return CopyStrings<arrow::LargeBinaryArray>(*values, type);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW: return CopyStrings<arrow::BinaryViewArray>(*values, type);
    case Type::FIXED_SIZE_BINARY: return CopyStrings<arrow::FixedSizeBinaryArray>(*values, type);
    case Type::DURATION: {
      ARROW_ASSIGN_OR_RAISE(const auto millis, arrow::compute::Cast(*values, arrow::duration(arrow::TimeUnit::MILLI)));
      return millis->View(type.ToArrow());
    }
    case Type::MAP:
    case Type::LIST: return ConvertLists<arrow::ListArray>(*values, type);
    case Type::LARGE_LIST: return ConvertLists<arrow::LargeListArray>(*values, type);
    case Type::LIST_VIEW: return ConvertLists<arrow::ListViewArray>(*values, type);
    case Type::LARGE_LIST_VIEW: return ConvertLists<arrow::LargeListViewArray>(*values, type);
    case Type::FIXED_SIZE_LIST: return ConvertLists<arrow::FixedSizeListArray>(*values, type);
    case Type::STRUCT: return ConvertRows(static_cast<const arrow::StructArray&>(*values), type);
    case Type::DICTIONARY: return Decode(static_cast<const arrow::DictionaryArray&>(*values), type);
    case Type::EXTENSION: return Convert(static_cast<const arrow::ExtensionArray&>(*values).storage(), type);
    default: break;
  }
  const std::shared_ptr<arrow::DataType> wanted = type.ToArrow();
  if (values->type()->Equals(*wanted)) return values;
  return arrow::compute::Cast(*values, wanted);
}

Result<ArrayPtr> Converter::Decode(const arrow::DictionaryArray& values, const SqlType& type) {
  const std::shared_ptr<arrow::ArrayData>& given = values.data()->dictionary;
  if (!dictionaries_.contains(given)) {
    ARROW_ASSIGN_OR_RAISE(ArrayPtr converted, Convert(values.dictionary(), type));
    dictionaries_[given] = std::move(converted);
  }
  return arrow::compute::Take(*dictionaries_[given], *values.indices());
}

Result<ArrayPtr> Converter::ConvertRows(const arrow::StructArray& values, const SqlType& type) {
  arrow::ArrayVector fields(type.children.size());
  for (int i = 0; i < std::ssize(fields); ++i) {
    // What lies under a NULL row may be anything.
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr field, values.GetFlattenedField(i));
    ARROW_ASSIGN_OR_RAISE(fields[i], Convert(field, type.children[i].type));
  }
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityOf(values));
  return std::make_shared<arrow::StructArray>(type.ToArrow(), values.length(), fields, std::move(validity));
}

template <typename Lists>
Result<ArrayPtr> Converter::ConvertLists(const arrow::Array& values, const SqlType& type) {
  const auto& lists = static_cast<const Lists&>(values);
  arrow::TypedBufferBuilder<int32_t> offsets;
  ARROW_RETURN_NOT_OK(offsets.Reserve(lists.length() + 1));
  int64_t end = 0;
  offsets.UnsafeAppend(0);
  for (int64_t row = 0; row < lists.length(); ++row) {
    end += lists.IsNull(row) ? 0 : lists.value_length(row);
    offsets.UnsafeAppend(static_cast<int32_t>(end));
  }
  if (end > INT32_MAX) return Status::Invalid("its lists are too long");

  const SqlType element =
      type.kind == TypeKind::kMap ? SqlType{.kind = TypeKind::kRow, .children = type.children} : type.children[0].type;
  ARROW_ASSIGN_OR_RAISE(ArrayPtr elements, lists.Flatten());
  ARROW_ASSIGN_OR_RAISE(elements, Convert(elements, element));
  const std::shared_ptr<arrow::DataType> wanted = type.ToArrow();
  std::shared_ptr<arrow::ArrayData> child = elements->data()->Copy();
  child->type = wanted->field(0)->type();  // a map's keys are not nullable
  ARROW_ASSIGN_OR_RAISE(auto validity, ValidityOf(values));
  ARROW_ASSIGN_OR_RAISE(auto ends, offsets.Finish());
  return arrow::MakeArray(
      arrow::ArrayData::Make(wanted, lists.length(), {std::move(validity), std::move(ends)}, {std::move(child)}));
}

}  // namespace aglet::memory
