// {"data": [ROW...], "old": [the changed fields of each...], "type": "UPDATE", "database": "d", "table": "t"}
#include <algorithm>
#include <optional>

#include "base/java_regex.h"
#include "connectors/formats/change_decoders.h"

namespace aglet::formats {
namespace {

using enum EnvelopeMetadata::Type;

constexpr EnvelopeMetadata kMetadata[] = {{"database", kText, "database"},        {"table", kText, "table"},
                                          {"sql-type", kIntMap, "sqlType"},       {"pk-names", kTextList, "pkNames"},
                                          {"ingestion-timestamp", kMillis, "ts"}, {"event-timestamp", kMillis, "es"}};

// Statements that leave the rows as they are. A declared table keeps its columns.
constexpr std::string_view kHarmless[] = {"CREATE", "ALTER", "CINDEX", "DINDEX", "QUERY"};

class CanalDecoder final : public JsonDecoder {
 public:
  explicit CanalDecoder(const FormatRequest& request) : JsonDecoder(request, kMetadata) {
    members_ = {{"database"}, {"table"}, {"type"}, {"data"}, {"old"}};
  }

  Status Configure(FormatOptions& options) override {
    for (const size_t member : {kDatabase, kTable}) {
      const std::string key = options.Key(std::string(members_[member].key) + ".include");
      if (const auto pattern = options->Find(key)) {
        ARROW_ASSIGN_OR_RAISE(includes_[member], Annotate(JavaRegex::Make("\\A(?:" + *pattern + ")\\z"), key));
      }
    }
    return ConfigureJson(options);
  }

 private:
  enum : size_t { kDatabase, kTable, kType, kData, kOld };

  Status Decode(std::string_view message) override {
    const std::string_view json = reader_->Load(message);
    if (json.empty()) return Status::OK();
    ARROW_RETURN_NOT_OK(ReadEnvelope(json));
    if (members_[kType].json.empty()) return Status::Invalid("the message has no \"type\", so it is not Canal's");
    for (const size_t member : {kDatabase, kTable}) {
      if (!includes_[member]) continue;
      ARROW_ASSIGN_OR_RAISE(const std::string_view name, reader_->Text(members_[member].json));
      ARROW_ASSIGN_OR_RAISE(const bool included, includes_[member]->Find(name));
      if (!included) return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const std::string_view type, reader_->Text(members_[kType].json));
    if (type == "INSERT") return AddRows(RowKind::kInsert);
    if (type == "UPDATE") return AddRows(RowKind::kUpdateAfter);
    if (type == "DELETE") return AddRows(RowKind::kDelete);
    if (std::ranges::count(kHarmless, type) > 0) return Status::OK();
    if (type == "TRUNCATE") return CannotFollow("truncated");
    if (type == "ERASE" || type == "RENAME") return CannotFollow(type == "ERASE" ? "dropped" : "renamed");
    return Status::Invalid("the \"type\" ", Excerpt(type), " is not one of Canal's");
  }

  Status AddRows(RowKind kind) {
    ARROW_RETURN_NOT_OK(Annotate(reader_->Elements(members_[kData].json, data_), "\"data\""));
    if (kind == RowKind::kUpdateAfter) {
      ARROW_RETURN_NOT_OK(Annotate(reader_->Elements(members_[kOld].json, old_), "\"old\""));
      if (old_.size() != data_.size()) return Status::Invalid("\"old\" and \"data\" differ in length");
    }
    for (size_t i = 0; i < data_.size(); ++i) {
      if (kind == RowKind::kUpdateAfter) ARROW_RETURN_NOT_OK(AddChange(RowKind::kUpdateBefore, data_[i], old_[i]));
      ARROW_RETURN_NOT_OK(AddChange(kind, data_[i]));
    }
    return AddMetadata();
  }

  std::optional<JavaRegex> includes_[2];
  std::vector<std::string_view> data_;
  std::vector<std::string_view> old_;
};

}  // namespace

std::unique_ptr<RowDecoder> MakeCanalDecoder(const FormatRequest& request) {
  return std::make_unique<CanalDecoder>(request);
}

std::span<const EnvelopeMetadata> CanalMetadata() { return kMetadata; }

}  // namespace aglet::formats
