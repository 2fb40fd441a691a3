#include <arrow/array.h>

#include <utility>
#include <variant>

#include "hudi/format/byte_buffer.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/kryo.h"

namespace aglet::hudi {
namespace {

// Integer, Long, Float, Double or String. The default is the int 0.
using JavaValue = std::variant<int32_t, int64_t, float, double, std::string_view>;

JavaValue ToJavaValue(const arrow::Array* values, int64_t row) {
  if (!values || values->IsNull(row)) return {};
  const arrow::ArrayData& data = *values->data();
  switch (values->type_id()) {
    case arrow::Type::INT32: return data.GetValues<int32_t>(1)[row];
    case arrow::Type::INT64: return data.GetValues<int64_t>(1)[row];
    case arrow::Type::FLOAT: return data.GetValues<float>(1)[row];
    case arrow::Type::DOUBLE: return data.GetValues<double>(1)[row];
    case arrow::Type::STRING: return static_cast<const arrow::StringArray&>(*values).GetView(row);
    case arrow::Type::TIMESTAMP:
      // Spark holds every timestamp in microseconds, so a delete in milliseconds would lose to every row.
      if (static_cast<const arrow::TimestampType&>(*data.type).unit() != arrow::TimeUnit::MICRO) return {};
      return data.GetValues<int64_t>(1)[row];
    default: return {};
  }
}

struct AvroOrderingWriter {
  std::string& out;

  std::string& Begin(AvroOrdering branch) const {
    AppendAvroLong(out, static_cast<int64_t>(branch));
    return out;
  }
  void operator()(int32_t value) const { AppendAvroLong(Begin(AvroOrdering::kInt), value); }
  void operator()(int64_t value) const { AppendAvroLong(Begin(AvroOrdering::kLong), value); }
  void operator()(float value) const {
    AppendBigEndian(Begin(AvroOrdering::kFloat), SwapBytes(std::bit_cast<uint32_t>(value)));
  }
  void operator()(double value) const {
    AppendBigEndian(Begin(AvroOrdering::kDouble), SwapBytes(std::bit_cast<uint64_t>(value)));
  }
  void operator()(std::string_view value) const { AppendAvroBytes(Begin(AvroOrdering::kString), value); }
};

struct KryoOrderingWriter {
  std::string& out;

  std::string& Begin(KryoInput::Tag tag) const { return out += static_cast<char>(tag); }
  void operator()(int32_t value) const { AppendKryoLong(Begin(KryoInput::kInt), value); }
  void operator()(int64_t value) const { AppendKryoLong(Begin(KryoInput::kLong), value); }
  void operator()(float value) const { AppendBigEndian(Begin(KryoInput::kFloat), value); }
  void operator()(double value) const { AppendBigEndian(Begin(KryoInput::kDouble), value); }
  void operator()(std::string_view value) const { AppendKryoString(Begin(KryoInput::kString) += '\1', value); }
};

}  // namespace

DeleteBlockBuilder::DeleteBlockBuilder(int table_version, std::string_view partition_path) : kryo_(table_version < 8) {
  if (kryo_) {
    AppendKryoString(partition_, partition_path);
  } else {
    AppendAvroBytes(partition_, partition_path);
  }
}

void DeleteBlockBuilder::Add(std::string_view record_key, const arrow::Array* ordering, int64_t row) {
  const JavaValue value = ToJavaValue(ordering, row);
  if (!kryo_) {
    records_ += '\2';
    AppendAvroBytes(records_, record_key);
    records_.append("\2").append(partition_);
    std::visit(AvroOrderingWriter{records_}, value);
  } else {
    if (count_ == 0) {
      AppendKryoClassName(records_, 1, "org.apache.hudi.common.model.DeleteRecord");
      records_ += '\1';
      AppendKryoClassName(records_, 2, "org.apache.hudi.common.model.HoodieKey");
    } else {
      records_ += "\1\1\1\1\2";
    }
    records_.append("\1\1").append(partition_).append("\1");
    AppendKryoString(records_, record_key);
    std::visit(KryoOrderingWriter{records_}, value);
  }
  ++count_;
}

std::string DeleteBlockBuilder::Finish() {
  std::string front;
  if (kryo_) {
    AppendKryoClassName(front, 0, "[Lorg.apache.hudi.common.model.DeleteRecord;");
    front += '\1';
    AppendKryoVarint(front, count_ + 1);
  } else {
    if (count_ > 0) AppendAvroLong(front, count_);
    records_ += '\0';
  }
  std::string content;
  AppendBigEndian(content, kryo_ ? kKryoDeletes : kAvroDeletes);
  AppendBigEndian<int32_t>(content, front.size() + records_.size());
  count_ = 0;
  return content + front + std::exchange(records_, {});
}

}  // namespace aglet::hudi
