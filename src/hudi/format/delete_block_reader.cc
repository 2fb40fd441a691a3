#include <absl/time/civil_time.h>
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/cast.h>
#include <arrow/util/decimal.h>

#include <utility>
#include <variant>

#include "hudi/format/byte_buffer.h"
#include "hudi/format/conform.h"
#include "hudi/format/delete_block.h"
#include "hudi/format/kryo.h"

namespace aglet::hudi {
namespace {

using enum AvroOrdering;

constexpr int kAvroDecimalScale = 15;

struct Micros {
  int64_t count;
};
struct Decimal {
  std::string_view big_endian;
  int64_t scale;
};
// Booleans and dates are integers here.
using Ordering = std::variant<std::monostate, int64_t, double, std::string_view, Micros, Decimal>;

// The ordering values of one field, or of several.
class OrderingColumn {
 public:
  explicit OrderingColumn(std::shared_ptr<arrow::DataType> type) : type_(std::move(type)) {
    for (const auto& field : type_->fields()) fields_.emplace_back(field->type());
  }

  // One value for each field, or else it is none.
  Status Add(std::span<const Ordering> values) {
    if (fields_.empty()) return AddOne(values.size() == 1 ? values[0] : Ordering());
    const bool fits = values.size() == fields_.size();
    for (size_t i = 0; i < fields_.size(); ++i) ARROW_RETURN_NOT_OK(fields_[i].AddOne(fits ? values[i] : Ordering()));
    present_.push_back(fits);
    return Status::OK();
  }

  Result<std::shared_ptr<arrow::Array>> Finish() {
    if (fields_.empty()) {
      ARROW_ASSIGN_OR_RAISE(const auto values, builder_->Finish());
      return type_->id() == arrow::Type::BOOL ? arrow::compute::Cast(*values, type_) : Conform(values, type_);
    }
    arrow::ArrayVector children;
    for (OrderingColumn& field : fields_) {
      ARROW_ASSIGN_OR_RAISE(children.emplace_back(), field.Finish());
    }
    arrow::TypedBufferBuilder<bool> validity;
    ARROW_RETURN_NOT_OK(validity.Append(present_.data(), std::ssize(present_)));
    ARROW_ASSIGN_OR_RAISE(auto bitmap, validity.Finish());
    return arrow::StructArray::Make(children, type_->fields(), std::move(bitmap));
  }

 private:
  static std::unique_ptr<arrow::ArrayBuilder> MakeBuilder(const std::shared_ptr<arrow::DataType>& type) {
    if (arrow::is_floating(type->id())) return std::make_unique<arrow::DoubleBuilder>();
    if (arrow::is_binary_like(type->id())) return std::make_unique<arrow::BinaryBuilder>();
    if (arrow::is_decimal(type->id())) return std::make_unique<arrow::Decimal128Builder>(type);
    return std::make_unique<arrow::Int64Builder>();
  }

  Status AddOne(const Ordering& value) {
    const arrow::Type::type id = type_->id();
    if (arrow::is_floating(id)) {
      if (const auto* real = std::get_if<double>(&value)) return As<arrow::DoubleBuilder>().Append(*real);
    } else if (arrow::is_binary_like(id)) {
      if (const auto* text = std::get_if<std::string_view>(&value)) return As<arrow::BinaryBuilder>().Append(*text);
    } else if (arrow::is_decimal(id)) {
      if (const auto* decimal = std::get_if<Decimal>(&value)) return AddDecimal(*decimal);
    } else if (const auto* integer = std::get_if<int64_t>(&value)) {
      return As<arrow::Int64Builder>().Append(*integer);
    } else if (const auto* micros = std::get_if<Micros>(&value); micros && arrow::is_temporal(id)) {
      const bool keep =
          id == arrow::Type::TIMESTAMP && static_cast<arrow::TimestampType&>(*type_).unit() == arrow::TimeUnit::MICRO;
      return As<arrow::Int64Builder>().Append(keep ? micros->count : micros->count / 1000);
    }
    return builder_->AppendNull();
  }

  Status AddDecimal(const Decimal& decimal) {
    if (decimal.big_endian.size() > 16 || decimal.scale < 0 || decimal.scale > 38) {
      return Status::IOError("a delete's ordering value is out of range");
    }
    const auto* bytes = reinterpret_cast<const uint8_t*>(decimal.big_endian.data());
    ARROW_ASSIGN_OR_RAISE(auto value, arrow::Decimal128::FromBigEndian(bytes, decimal.big_endian.size()));
    ARROW_ASSIGN_OR_RAISE(value, value.Rescale(decimal.scale, static_cast<arrow::DecimalType&>(*type_).scale()));
    return As<arrow::Decimal128Builder>().Append(value);
  }

  template <typename Builder>
  Builder& As() {
    return static_cast<Builder&>(*builder_);
  }

  std::shared_ptr<arrow::DataType> type_;
  std::unique_ptr<arrow::ArrayBuilder> builder_ = MakeBuilder(type_);
  std::vector<OrderingColumn> fields_;
  std::vector<uint8_t> present_;
};

class DeletesBuilder {
 public:
  explicit DeletesBuilder(const std::shared_ptr<arrow::DataType>& ordering_type) {
    if (ordering_type) ordering_.emplace(ordering_type);
  }

  Status Add(const AvroInput& input, std::optional<std::string_view> key, std::span<const Ordering> ordering) {
    if (!input.ok() || !key) return Status::IOError("a delete block cannot be decoded");
    ARROW_RETURN_NOT_OK(keys_.Append(*key));
    return ordering_ ? ordering_->Add(ordering) : Status::OK();
  }

  Result<DeletedKeys> Finish(const AvroInput& input) {
    if (!input.ok() || input.remaining() > 0) return Status::IOError("a delete block's count of keys is wrong");
    DeletedKeys deletes;
    ARROW_RETURN_NOT_OK(keys_.Finish(&deletes.keys));
    if (ordering_) {
      ARROW_ASSIGN_OR_RAISE(deletes.ordering, ordering_->Finish());
    }
    return deletes;
  }

 private:
  arrow::StringBuilder keys_;
  std::optional<OrderingColumn> ordering_;
};

Ordering NoneIfZero(int64_t value) { return value == 0 ? Ordering() : value; }

Ordering ReadAvroOrdering(AvroInput& input, AvroOrdering branch) {
  switch (branch) {
    case kNull: return {};
    case kBoolean: return int64_t{input.ReadByte()};
    case kInt:
    case kLong:
    case kDate:
    case kArray: return input.ReadLong();  // within an array, the last branch is another date
    case kFloat: return double{input.ReadFloat()};
    case kDouble: return input.ReadDouble();
    case kBytes:
    case kString: return input.ReadBytes();
    case kDecimal: return Decimal{input.ReadBytes(), kAvroDecimalScale};
    case kTime:
    case kTimestamp: return Micros{input.ReadLong()};
    default: input.Fail(); return {};
  }
}

Result<DeletedKeys> ParseAvro(AvroInput input, DeletesBuilder& deletes) {
  const auto is_present = [&] {
    const uint64_t branch = input.ReadLong();
    if (branch > 1) input.Fail();
    return branch == 1;
  };
  std::vector<Ordering> ordering;
  while (int64_t count = input.ReadItemCount()) {
    for (; count > 0; --count) {
      const auto key = is_present() ? std::optional(input.ReadBytes()) : std::nullopt;
      if (is_present()) input.ReadBytes();
      ordering.clear();
      if (const AvroOrdering branch{input.ReadLong()}; branch != kArray) {
        ordering.push_back(branch == kInt ? NoneIfZero(input.ReadLong()) : ReadAvroOrdering(input, branch));
      } else if (is_present()) {
        while (int64_t fields = input.ReadItemCount()) {
          for (; fields > 0; --fields) ordering.push_back(ReadAvroOrdering(input, AvroOrdering{input.ReadLong()}));
        }
      }
      ARROW_RETURN_NOT_OK(deletes.Add(input, key, ordering));
    }
  }
  return deletes.Finish(input);
}

std::string_view ReadKryoBytes(KryoInput& input) { return input.ReadFixed(input.ReadVarint() - 1); }

// The content of an object that is not a boxed primitive. Null for a class that is not known.
using ObjectReader = Ordering (*)(KryoInput&);
ObjectReader FindObjectReader(const KryoInput::Class& type) {
  if (type.tag == KryoInput::kString) return [](KryoInput& input) -> Ordering { return input.ReadString(); };
  // Avro's Utf8 is the only value that Hudi registers, under a number that varies by release.
  if (type.tag > KryoInput::kVoid) return [](KryoInput& input) -> Ordering { return ReadKryoBytes(input); };
  if (type.name == "java.math.BigDecimal") {
    return [](KryoInput& input) -> Ordering { return Decimal{ReadKryoBytes(input), input.ReadLong()}; };
  }
  if (type.name == "java.time.LocalDate") {
    return [](KryoInput& input) -> Ordering {
      return absl::CivilDay{static_cast<int32_t>(input.ReadVarint()), input.ReadByte(), input.ReadByte()} -
             absl::CivilDay(1970);
    };
  }
  if (type.name == "java.sql.Timestamp") {
    return [](KryoInput& input) -> Ordering { return Micros{static_cast<int64_t>(input.ReadVarLong() * 1000)}; };
  }
  return nullptr;
}

Result<Ordering> ReadKryoOrdering(KryoInput& input) {
  const KryoInput::Class type = input.ReadClass();
  switch (type.tag) {
    case KryoInput::kNull: return Ordering();
    case KryoInput::kInt: return NoneIfZero(input.ReadLong());
    case KryoInput::kFloat: return Ordering(LoadBigEndian<float>(input.ReadFixed(4)));
    case KryoInput::kDouble: return Ordering(LoadBigEndian<double>(input.ReadFixed(8)));
    case KryoInput::kBoolean:
    case KryoInput::kByte: return Ordering(int64_t{static_cast<int8_t>(input.ReadByte())});
    case KryoInput::kShort: {
      const int64_t high = int64_t{static_cast<int8_t>(input.ReadByte())} * 256;
      return Ordering(high + input.ReadByte());
    }
    case KryoInput::kLong: {
      const uint64_t bits = input.ReadVarLong();
      return Ordering(static_cast<int64_t>((bits >> 1) ^ -(bits & 1)));
    }
    default: break;
  }
  const ObjectReader read = FindObjectReader(type);
  if (!read)
    return Status::NotImplemented("a delete is ordered by the Java class '", type.name, "', which is not supported");
  return input.ReadObject(read).value_or(Ordering());
}

Result<DeletedKeys> ParseKryo(KryoInput input, bool has_ordering, DeletesBuilder& deletes) {
  const auto read_string = [&] { return input.ReadObject([](KryoInput& at) { return at.ReadString(); }); };
  input.BeginContainer();
  for (uint64_t count = input.ReadVarint(); count > 1; --count) {
    if (has_ordering) input.BeginContainer();
    input.BeginContainer();
    read_string();
    const std::optional<std::string_view> key = read_string();
    ARROW_ASSIGN_OR_RAISE(const Ordering ordering, has_ordering ? ReadKryoOrdering(input) : Ordering());
    ARROW_RETURN_NOT_OK(deletes.Add(input, key, {&ordering, 1}));
  }
  return deletes.Finish(input);
}

}  // namespace

Result<DeletedKeys> ParseDeleteBlock(std::string_view content, const std::shared_ptr<arrow::DataType>& ordering_type) {
  if (content.size() < 8 || LoadBigEndian<uint32_t>(content.substr(4)) != content.size() - 8) {
    return Status::IOError("a delete block's length is wrong");
  }
  const auto version = LoadBigEndian<int32_t>(content);
  DeletesBuilder deletes(ordering_type);
  if (version == kAvroDeletes) return ParseAvro(AvroInput(content.substr(8)), deletes);
  if (version != kKryoKeysDeletes && version != kKryoDeletes) {
    return Status::NotImplemented("a delete block has the unknown version ", version);
  }
  return ParseKryo(KryoInput(content.substr(8)), version == kKryoDeletes, deletes);
}

}  // namespace aglet::hudi
