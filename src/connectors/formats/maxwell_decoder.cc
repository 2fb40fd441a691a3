// {"database": "d", "table": "t", "type": "update", "ts": 1, "data": ROW, "old": {the changed fields}}
#include <algorithm>

#include "connectors/formats/change_decoders.h"

namespace aglet::formats {
namespace {

using enum EnvelopeMetadata::Type;

constexpr EnvelopeMetadata kMetadata[] = {{"database", kText, "database"},
                                          {"table", kText, "table"},
                                          {"primary-key-columns", kTextList, "primary_key_columns"},
                                          {"ingestion-timestamp", kSeconds, "ts"}};

constexpr std::string_view kHarmless[] = {"bootstrap-start", "bootstrap-complete", "table-create",
                                          "table-alter",     "database-create",    "database-alter"};

class MaxwellDecoder final : public JsonDecoder {
 public:
  explicit MaxwellDecoder(const FormatRequest& request) : JsonDecoder(request, kMetadata) {
    members_ = {{"type"}, {"data"}, {"old"}};
  }

  Status Configure(FormatOptions& options) override { return ConfigureJson(options); }

 private:
  enum : size_t { kType, kData, kOld };

  Status Decode(std::string_view message) override {
    const std::string_view json = reader_->Load(message);
    if (json.empty()) return Status::OK();
    ARROW_RETURN_NOT_OK(ReadEnvelope(json));
    if (members_[kType].json.empty()) return Status::Invalid("the message has no \"type\", so it is not Maxwell's");
    ARROW_ASSIGN_OR_RAISE(const std::string_view type, reader_->Text(members_[kType].json));
    if (type == "insert" || type == "bootstrap-insert") return AddRows(RowKind::kInsert);
    if (type == "update") return AddRows(RowKind::kUpdateAfter);
    if (type == "delete") return AddRows(RowKind::kDelete);
    if (std::ranges::count(kHarmless, type) > 0) return Status::OK();
    if (type == "table-drop" || type == "database-drop") return CannotFollow("dropped");
    return Status::Invalid("the \"type\" ", Excerpt(type), " is not one of Maxwell's");
  }

  // "old" is left out if only columns changed that Maxwell was told to leave out.
  Status AddRows(RowKind kind) {
    const std::string_view data = members_[kData].json;
    if (data.empty()) return Status::Invalid("the message has no \"data\"");
    if (kind == RowKind::kUpdateAfter)
      ARROW_RETURN_NOT_OK(AddChange(RowKind::kUpdateBefore, data, members_[kOld].json));
    ARROW_RETURN_NOT_OK(AddChange(kind, data));
    return AddMetadata();
  }
};

}  // namespace

std::unique_ptr<RowDecoder> MakeMaxwellDecoder(const FormatRequest& request) {
  return std::make_unique<MaxwellDecoder>(request);
}

std::span<const EnvelopeMetadata> MaxwellMetadata() { return kMetadata; }

}  // namespace aglet::formats
