#include "connectors/formats/json_decoder.h"

#include <algorithm>
#include <utility>

namespace aglet::formats {
namespace {

// One object, or an array of them.
class PlainDecoder final : public JsonDecoder {
 public:
  using JsonDecoder::JsonDecoder;

  Status Configure(FormatOptions& options) override {
    const std::string key = options.Key("fail-on-missing-field");
    ARROW_ASSIGN_OR_RAISE(const bool fails, options->GetBool(key, false));
    using enum JsonReader::Absent;
    const auto absent = fails ? kFails : options->Find(key) ? kIsNull : kIsNullUnlessAllAre;
    ARROW_RETURN_NOT_OK(
        ConfigureJson(options, false, absent, ". To load such objects as rows of NULLs, set '" + key + "' = 'false'"));
    if (fails && tolerant())
      return Status::Invalid("'", key, "' and '", options.Key("ignore-parse-errors"), "' cannot both be true");
    if (fails) {
      for (Field& column : rows_.children) column.skipped = false;
    }
    return Status::OK();
  }

 private:
  Status Decode(std::string_view message) override {
    const std::string_view json = reader_->Load(message);
    if (json.empty() || json == "null") return Status::OK();
    if (json[0] != '[') return reader_->AddRow(json, rows_);
    ARROW_RETURN_NOT_OK(reader_->Elements(json, elements_));
    for (const std::string_view element : elements_) ARROW_RETURN_NOT_OK(reader_->AddRow(element, rows_));
    return Status::OK();
  }

  std::vector<std::string_view> elements_;
};

}  // namespace

SqlType EnvelopeMetadata::sql_type() const {
  SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  switch (type) {
    case Type::kText: return text;
    case Type::kTextList: return {.kind = TypeKind::kArray, .children = {{"element", text}}};
    case Type::kTextMap: return {.kind = TypeKind::kMap, .children = {{"key", text}, {"value", text}}};
    case Type::kIntMap: return {.kind = TypeKind::kMap, .children = {{"key", text}, {"value", {TypeKind::kInt}}}};
    default: return {TypeKind::kTimestampLtz, 3};
  }
}

JsonDecoder::JsonDecoder(const FormatRequest& request, std::span<const EnvelopeMetadata> offered)
    : RowDecoder(request), offered_(offered) {}

Status JsonDecoder::ConfigureJson(FormatOptions& options, bool from_debezium, JsonReader::Absent absent,
                                  std::string advice) {
  ARROW_RETURN_NOT_OK(RowDecoder::Configure(options));
  ARROW_RETURN_NOT_OK(ConfigureEpochUnits(options));
  // Both spellings are always read, since neither can be taken for the other.
  ARROW_RETURN_NOT_OK(options->GetChoice(options.Key("timestamp-format.standard"), {"SQL", "ISO-8601"}));
  reader_.emplace(TextValues(options.own_prefix(), from_debezium), absent, std::move(advice));

  Status status;
  const auto check_keys = [&](Field& field) {
    const TypeKind kind = field.type().kind;
    if ((kind == TypeKind::kMap || kind == TypeKind::kMultiset) && !field.children[0].is_text())
      status =
          Status::Invalid("column `", field.path(), "` is a ", field.type().ToString(), ", but JSON's keys are text");
  };
  ForEachField(rows_, check_keys);
  for (Field& field : metadata_) {
    const auto source = std::ranges::find(offered_, field.path(), &EnvelopeMetadata::key);
    if (source == offered_.end()) return Status::Invalid("the format has no metadata '", field.path(), "'");
    sources_.push_back(&*source);
    field.encoding.ticks_per_second = source->type == EnvelopeMetadata::Type::kSeconds ? 1 : 1000;
    if (!field.skipped && std::ranges::count(members_, source->member, &JsonReader::Member::key) == 0)
      members_.push_back({source->member});
  }
  return status;
}

Status JsonDecoder::ReadEnvelope(std::string_view json) {
  for (JsonReader::Member& member : members_) {
    member.json = {};
    member.present = false;
  }
  return reader_->Members(json, members_);
}

Status JsonDecoder::AddMetadata() {
  for (size_t i = 0; i < metadata_.size(); ++i) {
    Field& field = metadata_[i];
    if (field.skipped) continue;
    std::string_view json = std::ranges::find(members_, sources_[i]->member, &JsonReader::Member::key)->json;
    if (!sources_[i]->inner.empty() && !json.empty()) {
      JsonReader::Member inner{sources_[i]->inner};
      ARROW_RETURN_NOT_OK(reader_->Members(json, {&inner, 1}));
      json = inner.json;
    }
    while (field.size() < rows()) ARROW_RETURN_NOT_OK(reader_->Add(json, field));
  }
  return Status::OK();
}

Status JsonDecoder::AddChange(RowKind kind, std::string_view json, std::string_view changes) {
  kinds_.push_back(kind);
  return reader_->AddRow(json, rows_, changes);
}

std::unique_ptr<RowDecoder> MakeJsonDecoder(const FormatRequest& request) {
  return std::make_unique<PlainDecoder>(request);
}

}  // namespace aglet::formats
