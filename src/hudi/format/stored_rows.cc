#include "hudi/format/stored_rows.h"

#include <arrow/array.h>
#include <arrow/compute/api_vector.h>

#include <algorithm>

#include "base/outage.h"
#include "hudi/format/avro_type.h"

namespace aglet::hudi {
namespace {

// Whether Arrow can hold something here that Avro cannot.
bool IsConstrained(const AvroType& type) {
  return !type.nullable() || type.kind == AvroKind::kEnum ||
         (type.kind == AvroKind::kFixed && type.sql.kind != TypeKind::kDecimal) ||
         std::ranges::any_of(type.children, IsConstrained);
}

Status CheckValues(const AvroType& type, std::shared_ptr<arrow::Array> values) {
  if (!IsConstrained(type)) return Status::OK();
  if (values->null_count() > 0) {
    if (!type.nullable()) return Status::Invalid("a value is NULL, but the table stores it as NOT NULL");
    ARROW_ASSIGN_OR_RAISE(values, arrow::compute::DropNull(*values));
  }
  if (values->length() == 0) return Status::OK();

  if (type.kind == AvroKind::kRecord) {
    for (size_t i = 0; i < type.children.size(); ++i) {
      ARROW_RETURN_NOT_OK(CheckValues(type.children[i], static_cast<arrow::StructArray&>(*values).field(i)));
    }
  } else if (type.kind == AvroKind::kArray || type.kind == AvroKind::kMap) {
    const auto& lists = static_cast<const arrow::ListArray&>(*values);
    const int32_t first = lists.value_offset(0);
    auto items = lists.values()->Slice(first, lists.value_offset(lists.length()) - first);
    if (type.kind == AvroKind::kMap) {
      const auto& pairs = static_cast<const arrow::StructArray&>(*items);
      if (pairs.field(0)->null_count() > 0) return Status::Invalid("a map has a NULL key");
      items = pairs.field(1);
    }
    return CheckValues(type.children.back(), items);
  } else if (type.kind == AvroKind::kEnum) {
    for (const auto value : static_cast<const arrow::StringArray&>(*values)) {
      if (std::ranges::find(type.symbols, *value) == type.symbols.end()) {
        return Status::Invalid("'", *value, "' is not in the table's enum");
      }
    }
  } else if (type.kind == AvroKind::kFixed && type.sql.kind != TypeKind::kDecimal) {
    for (const auto value : static_cast<const arrow::BinaryArray&>(*values)) {
      if (std::ssize(*value) != type.size) return Status::Invalid("the table stores exactly ", type.size, " bytes");
    }
  }
  return Status::OK();
}

}  // namespace

StoredRows StoredRows::Slice(int64_t first, int64_t count) const {
  const auto slice = [&](const StringArrayPtr& values) {
    return values ? std::static_pointer_cast<arrow::StringArray>(values->Slice(first, count)) : nullptr;
  };
  StoredRows part{data->Slice(first, count), slice(keys), slice(commit_times), slice(sequence_numbers)};
  if (!kinds.empty()) part.kinds.assign(kinds.begin() + first, kinds.begin() + first + part.data->num_rows());
  return part;
}

Status Damaged(std::string_view file, const Status& cause) {
  if (cause.ok() || cause.message().find(file) != std::string::npos) return cause;
  if (cause.IsNotImplemented() || cause.IsCancelled() || cause.IsOutOfMemory() || IsOutage(cause))
    return Annotate(cause, file);
  return Status::IOError(file, " is damaged: ", cause.message());
}

Status CheckStoredRows(const StoredRows& rows, const TableSchema& schema) {
  const int64_t count = rows.data->num_rows();
  const auto fits = [&](const StringArrayPtr& values) { return !values || values->length() == count; };
  if (!rows.data->schema()->Equals(*schema.arrow()) || !rows.keys || rows.keys->null_count() > 0 || !fits(rows.keys) ||
      !fits(rows.commit_times) || !fits(rows.sequence_numbers) ||
      (!rows.kinds.empty() && std::ssize(rows.kinds) != count)) {
    return Status::Invalid("the rows to write do not match the table's schema or their keys");
  }
  for (int i = 0; i < rows.data->num_columns(); ++i) {
    const AvroType& type = schema.avro_type().children[i];
    const Status status = CheckValues(type, rows.data->column(i));
    if (!status.ok()) return Annotate(status, "column `" + type.name + "`");
  }
  return Status::OK();
}

}  // namespace aglet::hudi
