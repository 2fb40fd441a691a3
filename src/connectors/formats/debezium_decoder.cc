// {"before": ROW, "after": ROW, "source": {...}, "op": "u", "ts_ms": 1}, alone or as the "payload" beside a "schema".
#include <absl/strings/numbers.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "connectors/formats/change_decoders.h"

namespace aglet::formats {
namespace {

using enum EnvelopeMetadata::Type;
using Json = nlohmann::json;

constexpr EnvelopeMetadata kMetadata[] = {{"schema", kText, "schema"},
                                          {"ingestion-timestamp", kMillis, "ts_ms"},
                                          {"source.timestamp", kMillis, "source", "ts_ms"},
                                          {"source.database", kText, "source", "db"},
                                          {"source.schema", kText, "source", "schema"},
                                          {"source.table", kText, "source", "table"},
                                          {"source.properties", kTextMap, "source"}};

constexpr std::pair<std::string_view, int64_t> kTicksPerSecond[] = {{"io.debezium.time.Timestamp", 1'000},
                                                                    {"io.debezium.time.Time", 1'000},
                                                                    {"io.debezium.time.MicroTimestamp", 1'000'000},
                                                                    {"io.debezium.time.MicroTime", 1'000'000},
                                                                    {"io.debezium.time.NanoTimestamp", 1'000'000'000},
                                                                    {"io.debezium.time.NanoTime", 1'000'000'000},
                                                                    {"org.apache.kafka.connect.data.Timestamp", 1'000},
                                                                    {"org.apache.kafka.connect.data.Time", 1'000}};

// The tables of a topic take turns, each with its schema.
constexpr size_t kMaxKnownSchemaBytes = size_t{4} << 20;

const Json& MemberOf(const Json& object, const char* key) {
  static const Json kNone;
  const auto found = object.find(key);
  return found == object.end() ? kNone : *found;
}

std::string_view TextOf(const Json& object, const char* key) {
  const Json& value = MemberOf(object, key);
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : "";
}

bool IsNumber(const Field& field) {
  return field.type().kind >= TypeKind::kTinyInt && field.type().kind <= TypeKind::kDecimal;
}

using Encodings = std::vector<std::pair<Field*, Encoding>>;

// What Kafka Connect's schema of a value says about the field and those in it.
void FindEncodings(const Json& schema, Field& field, Encodings& encodings) {
  const std::string_view name = TextOf(schema, "name");
  if (field.type().kind == TypeKind::kRow) {
    for (const Json& child : MemberOf(schema, "fields")) {
      const int index = field.names->Find(TextOf(child, "field"), SIZE_MAX).field;
      if (index >= 0) FindEncodings(child, field.children[index], encodings);
    }
  } else if (!field.children.empty()) {
    FindEncodings(MemberOf(schema, field.children.size() == 1 ? "items" : "values"), field.children.back(), encodings);
  } else if (schema.is_object()) {
    Encoding encoding = field.encoding;
    for (const auto& [known, ticks] : kTicksPerSecond) {
      if (name == known) encoding.ticks_per_second = ticks;
    }
    if (name.ends_with(".Date")) encoding.ticks_per_second = 0;  // days are no timestamp in any unit
    encoding.epoch_days = encoding.ticks_per_second == 0;
    encoding.base64_digits =
        IsNumber(field) && (name == "io.debezium.data.VariableScaleDecimal" ||
                            (name == "org.apache.kafka.connect.data.Decimal" &&
                             absl::SimpleAtoi(TextOf(MemberOf(schema, "parameters"), "scale"), &encoding.scale)));
    encodings.emplace_back(&field, encoding);
  }
}

class DebeziumDecoder final : public JsonDecoder {
 public:
  explicit DebeziumDecoder(const FormatRequest& request) : JsonDecoder(request, kMetadata) {
    members_ = {{"before", &rows_}, {"after", &rows_}, {"op"}, {"schema"}, {"payload"}, {"ddl"}};
  }

  Status Configure(FormatOptions& options) override {
    ARROW_RETURN_NOT_OK(ConfigureJson(options, /*from_debezium=*/true));
    schema_key_ = options.Key("schema-include");
    ARROW_ASSIGN_OR_RAISE(has_schema_, options->GetBool(schema_key_, false));
    ARROW_ASSIGN_OR_RAISE(const int base64, options->GetChoice(options.OwnKey("decimal-encoding"), {"text", "base64"}));
    ForEachField(rows_, [&](Field& field) {
      field.encoding.epoch_days = true;
      field.encoding.base64_digits = base64 == 1 && field.type().kind == TypeKind::kDecimal;
      field.encoding.scale = field.type().scale;
      defaults_.emplace_back(&field, field.encoding);
    });
    return Status::OK();
  }

 private:
  enum : size_t { kBefore, kAfter, kOp, kSchema, kPayload, kDdl };

  Status Decode(std::string_view message) override {
    std::string_view json = reader_->Load(message);
    if (json.empty() || json == "null") return Status::OK();  // a tombstone
    JsonReader::Member outer[] = {{"schema"}, {"payload"}};
    if (has_schema_) {
      ARROW_RETURN_NOT_OK(reader_->Members(json, outer));
      if (!outer[1].present)
        return Status::Invalid("the message has no \"payload\" with a \"schema\"; set '", schema_key_, "' = 'false'");
      json = outer[1].json;
      if (json.empty()) return Status::OK();
      UseSchema(outer[0].json);
    }
    const int64_t first = rows();
    ARROW_RETURN_NOT_OK(ReadEnvelope(json));
    ARROW_RETURN_NOT_OK(AddRows(json, first));
    if (has_schema_) members_[kSchema].json = outer[0].json;
    return AddMetadata();
  }

  // "op" comes last, so the rows have been added in the hope that they are the ones that it calls for.
  Status AddRows(std::string_view json, int64_t first) {
    const std::string_view op = members_[kOp].json;
    const char letter = op.size() == 3 && op[0] == '"' ? op[1] : '?';
    const bool wants_before = letter == 'u' || letter == 'd';
    const bool wants_after = letter == 'u' || letter == 'c' || letter == 'r';
    if (!wants_before && !wants_after) {
      Truncate(first);
      return letter == 'm' ? Status::OK() : NoChange(letter);  // PostgreSQL's logical messages are about no row
    }
    const std::string_view before = members_[kBefore].json;
    const std::string_view after = members_[kAfter].json;
    if (wants_before && !before.starts_with('{')) {
      return Status::Invalid(letter == 'u' ? "an update" : "a delete",
                             " has no \"before\" row. Give a PostgreSQL table REPLICA IDENTITY FULL, and MySQL "
                             "binlog_row_image=FULL");
    }
    if (wants_after && !after.starts_with('{')) return Status::Invalid("the message has no \"after\" row");
    const RowKind before_kind = wants_after ? RowKind::kUpdateBefore : RowKind::kDelete;
    const RowKind after_kind = wants_before ? RowKind::kUpdateAfter : RowKind::kInsert;
    if (letter == 'u' ? before.data() < after.data() : rows() == first + 1) {
      if (wants_before) kinds_.push_back(before_kind);
      if (wants_after) kinds_.push_back(after_kind);
      return Status::OK();
    }
    Truncate(first);
    JsonReader::Member images[] = {{"before"}, {"after"}};
    ARROW_RETURN_NOT_OK(reader_->Members(has_schema_ ? json : reader_->loaded(), images));
    if (wants_before) ARROW_RETURN_NOT_OK(AddChange(before_kind, images[0].json));
    return wants_after ? AddChange(after_kind, images[1].json) : Status::OK();
  }

  Status NoChange(char letter) const {
    if (letter == 't') return CannotFollow("truncated");
    if (members_[kOp].present) return Status::Invalid("the \"op\" ", Excerpt(members_[kOp].json), " is unknown");
    if (members_[kPayload].present) {
      if (members_[kPayload].json.empty()) return Status::OK();  // a tombstone
      return Status::Invalid("the change is wrapped in a \"payload\"; set '", schema_key_, "' = 'true'");
    }
    if (members_[kDdl].present)
      return Status::Invalid("the message is a change of schema; read a table's own topic, not the server's");
    return Status::Invalid(
        "the message has no \"op\", so it is no change event of Debezium's; the format 'json' reads "
        "rows that were taken out of their envelopes");
  }

  void UseSchema(std::string_view text) {
    if (text == schema_) return;
    schema_ = text;
    for (const auto& [field, encoding] : defaults_) field->encoding = encoding;
    if (known_bytes_ > kMaxKnownSchemaBytes) {
      known_.clear();
      known_bytes_ = 0;
    }
    const auto [known, added] = known_.try_emplace(text);
    if (added) {
      known_bytes_ += text.size();
      const Json schema = Json::parse(text, nullptr, /*allow_exceptions=*/false);
      for (const Json& image : MemberOf(schema, "fields")) {
        if (TextOf(image, "field") == "after") FindEncodings(image, rows_, known->second);
      }
    }
    for (const auto& [field, encoding] : known->second) field->encoding = encoding;
  }

  std::string schema_key_;
  bool has_schema_ = false;
  std::string schema_;  // the one in force
  Encodings defaults_;
  absl::flat_hash_map<std::string, Encodings> known_;
  size_t known_bytes_ = 0;
};

}  // namespace

std::unique_ptr<RowDecoder> MakeDebeziumDecoder(const FormatRequest& request) {
  return std::make_unique<DebeziumDecoder>(request);
}

std::span<const EnvelopeMetadata> DebeziumMetadata() { return kMetadata; }

}  // namespace aglet::formats
