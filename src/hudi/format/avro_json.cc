// A container is "Obj" 1, a map of bytes with the schema under "avro.schema", and a 16-byte marker; then blocks, each a
// long count, the datums as bytes, and the marker again.
#include "hudi/format/avro_json.h"

#include <algorithm>
#include <map>
#include <utility>

#include "hudi/format/avro_binary.h"
#include "hudi/format/json_fields.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kMagic = "Obj\x01";
// Any will do, since these files are never split.
constexpr std::string_view kSyncMarker = "aglet.avro.sync.";
constexpr int kMaxDepth = 64;

// Walks a schema, which comes from the file when decoding, together with a value.
class Codec {
 public:
  explicit Codec(const Json& schema) { Register(schema, 0); }

  Status Encode(const Json& schema, const Json& value, std::string& out) const {
    const auto [kind, type] = Resolve(schema);
    if (kind == "union") {
      const auto branch = std::find_if(type.begin(), type.end(), [&](const Json& each) { return Fits(each, value); });
      if (branch == type.end()) return Status::Invalid("no Avro type of the union takes a ", value.type_name());
      AppendAvroLong(out, branch - type.begin());
      return Encode(*branch, value, out);
    }
    if (!Fits(type, value)) return Status::Invalid("an Avro ", kind, " cannot be a ", value.type_name());
    if (kind == "boolean") {
      out += static_cast<char>(value.get<bool>());
    } else if (kind == "int" || kind == "long") {
      AppendAvroLong(out, value.get<int64_t>());
    } else if (kind == "double") {
      const auto number = value.get<double>();
      out.append(reinterpret_cast<const char*>(&number), sizeof(number));
    } else if (kind == "string") {
      AppendAvroBytes(out, value.get_ref<const std::string&>());
    } else if (kind == "record") {
      for (const Json& field : type.at("fields")) {
        const auto& name = field.at("name").get_ref<const std::string&>();
        const Json& given = Member(value, name);
        ARROW_RETURN_NOT_OK(
            Annotate(Encode(field.at("type"), given.is_null() ? Member(field, "default") : given, out), name));
      }
    } else if (kind == "array" || kind == "map") {
      if (!value.empty()) AppendAvroLong(out, static_cast<int64_t>(value.size()));
      for (auto item = value.begin(); item != value.end(); ++item) {
        if (kind == "map") AppendAvroBytes(out, item.key());
        ARROW_RETURN_NOT_OK(Encode(type.at(kind == "map" ? "values" : "items"), *item, out));
      }
      AppendAvroLong(out, 0);
    }
    return Status::OK();
  }

  Result<Json> Decode(const Json& schema, std::string_view bytes) {
    AvroInput input(bytes);
    // Nulls and records take no bytes, so a hostile schema could otherwise make values without end.
    values_left_ = kMaxDepth * (bytes.size() + 1);
    Json value = Read(schema, input, 0);
    if (!input.ok() || input.remaining() != 0) return Status::IOError("the Avro data does not match its schema");
    return value;
  }

 private:
  struct Resolved {
    std::string_view kind;
    const Json& type;
  };

  static std::string_view ShortName(const Json& name) {
    const std::string_view full = name.get_ref<const std::string&>();
    return full.substr(full.rfind('.') + 1);
  }

  void Register(const Json& schema, int depth) {
    if (!schema.is_structured() || depth > kMaxDepth) return;
    const Json& kind = Member(schema, "type");
    if (kind == "record" || kind == "enum" || kind == "fixed") named_.emplace(ShortName(schema.at("name")), &schema);
    for (const Json& child : schema) Register(child, depth + 1);
  }

  Resolved Resolve(const Json& schema) const {
    if (schema.is_array()) return {"union", schema};
    if (schema.is_object()) return {schema.at("type").get_ref<const std::string&>(), schema};
    const auto named = named_.find(ShortName(schema));
    return named == named_.end() ? Resolved{ShortName(schema), schema} : Resolve(*named->second);
  }

  // False for the types that Aglet never writes.
  bool Fits(const Json& schema, const Json& value) const {
    const std::string_view kind = Resolve(schema).kind;
    if (value.is_object()) return kind == "record" || kind == "map";
    if (value.is_number()) return kind == "double" || (value.is_number_integer() && (kind == "int" || kind == "long"));
    return kind == value.type_name();
  }

  Json Read(const Json& schema, AvroInput& input, int depth) {
    if (depth > kMaxDepth || values_left_-- == 0) input.Fail();
    if (!input.ok()) return {};
    const auto [kind, type] = Resolve(schema);
    if (kind == "union") return Read(type.at(input.ReadLong()), input, depth + 1);
    if (kind == "null") return {};
    if (kind == "string") return input.ReadBytes();
    if (kind == "int" || kind == "long") return input.ReadLong();
    if (kind == "boolean") return input.ReadByte() != 0;
    if (kind == "float") return input.ReadFloat();
    if (kind == "double") return input.ReadDouble();
    if (kind == "bytes") return input.ReadBytes();
    if (kind == "fixed") return input.ReadFixed(type.at("size").get<uint64_t>());
    if (kind == "enum") return type.at("symbols").at(input.ReadLong()).get<std::string>();

    Json value = kind == "array" ? Json::array() : Json::object();
    if (kind == "record") {
      for (const Json& field : type.at("fields")) {
        Json member = Read(field.at("type"), input, depth + 1);
        if (!member.is_null()) value[field.at("name").get_ref<const std::string&>()] = std::move(member);
      }
      return value;
    }
    const Json& item = type.at(kind == "array" ? "items" : "values");
    while (int64_t count = input.ReadItemCount()) {
      for (; count > 0 && input.ok(); --count) {
        Json& slot = kind == "array" ? value.emplace_back() : value[std::string(input.ReadBytes())];
        slot = Read(item, input, depth + 1);
      }
    }
    return value;
  }

  std::map<std::string_view, const Json*> named_;
  size_t values_left_ = 0;
};

}  // namespace

Result<std::string> EncodeAvroDatum(const Json& schema, const Json& value) {
  return CatchDamage([&]() -> Result<std::string> {
    std::string out;
    ARROW_RETURN_NOT_OK(Codec(schema).Encode(schema, value, out));
    return out;
  });
}

Result<Json> DecodeAvroDatums(const Json& schema, std::span<const std::string_view> datums) {
  return CatchDamage([&]() -> Result<Json> {
    Codec codec(schema);
    Json values = Json::array();
    for (const std::string_view datum : datums) {
      ARROW_ASSIGN_OR_RAISE(values.emplace_back(), codec.Decode(schema, datum));
    }
    return values;
  });
}

bool IsOwnAvroContainer(std::string_view bytes) { return bytes.ends_with(kSyncMarker); }

bool IsAvroContainer(std::string_view bytes) { return bytes.starts_with(kMagic); }

Result<std::string> EncodeAvroContainer(const Json& schema, const Json& value) {
  ARROW_ASSIGN_OR_RAISE(const std::string datum, EncodeAvroDatum(schema, value));
  std::string out(kMagic);
  AppendAvroLong(out, 1);
  AppendAvroBytes(out, "avro.schema");
  AppendAvroBytes(out, schema.dump());
  AppendAvroLong(out, 0);
  out += kSyncMarker;
  AppendAvroLong(out, 1);
  AppendAvroBytes(out, datum);
  out += kSyncMarker;
  return out;
}

Result<Json> DecodeAvroContainer(std::string_view bytes) {
  if (!IsAvroContainer(bytes)) return Status::IOError("it is not an Avro file");
  AvroInput input(bytes.substr(kMagic.size()));
  std::map<std::string_view, std::string_view> header = {{"avro.codec", "null"}};
  while (int64_t count = input.ReadItemCount()) {
    for (; count > 0; --count) {
      const std::string_view key = input.ReadBytes();
      header[key] = input.ReadBytes();
    }
  }
  const std::string_view marker = input.ReadFixed(kSyncMarker.size());
  const int64_t count = input.ReadLong();
  const std::string_view datum = input.ReadBytes();
  if (input.ReadFixed(kSyncMarker.size()) != marker || !input.ok()) return Status::IOError("it is cut short");
  if (count != 1 || header["avro.codec"] != "null") return Status::IOError("it is not one uncompressed Avro value");
  return CatchDamage([&] {
    const Json schema = Json::parse(header["avro.schema"]);
    return Codec(schema).Decode(schema, datum);
  });
}

}  // namespace aglet::hudi
