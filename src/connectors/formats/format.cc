#include "connectors/formats/format.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/change_decoders.h"
#include "connectors/formats/csv_decoder.h"
#include "connectors/formats/raw_decoder.h"

namespace aglet::formats {
namespace {

struct Entry {
  std::string_view name;
  std::unique_ptr<RowDecoder> (*make)(const FormatRequest&);
  std::span<const EnvelopeMetadata> (*metadata)() = nullptr;  // of the formats that carry changes
};

constexpr Entry kFormats[] = {{"canal-json", MakeCanalDecoder, CanalMetadata},          {"csv", MakeCsvDecoder},
                              {"debezium-json", MakeDebeziumDecoder, DebeziumMetadata}, {"json", MakeJsonDecoder},
                              {"maxwell-json", MakeMaxwellDecoder, MaxwellMetadata},    {"raw", MakeRawDecoder}};

Result<std::unique_ptr<RowDecoder>> Make(const Entry& entry, const FormatRequest& request) {
  std::unique_ptr<RowDecoder> decoder = entry.make(request);
  FormatOptions options(request);
  ARROW_RETURN_NOT_OK(decoder->Configure(options));
  ARROW_RETURN_NOT_OK(options.RejectUnknown());
  return decoder;
}

class CheckedFormat final : public Format {
 public:
  CheckedFormat(const Entry& entry, FormatRequest request, bool tolerant)
      : entry_(entry), request_(std::move(request)), tolerant_(tolerant) {}

  bool retracts() const override { return entry_.metadata != nullptr; }
  bool tolerant() const override { return tolerant_; }
  Result<std::unique_ptr<Decoder>> MakeDecoder() const override { return Make(entry_, request_); }

 private:
  const Entry& entry_;
  FormatRequest request_;
  bool tolerant_;
};

}  // namespace

Result<std::unique_ptr<Format>> OpenFormat(const FormatRequest& request) {
  const Entry* entry = std::ranges::find(kFormats, request.name, &Entry::name);
  if (entry == std::end(kFormats)) {
    const auto name_of = [](std::string* out, const Entry& known) { out->append(known.name); };
    return Status::NotImplemented("the format '", request.name, "' is not supported; Aglet reads ",
                                  absl::StrJoin(kFormats, ", ", name_of), ", and parquet from files");
  }
  ARROW_ASSIGN_OR_RAISE(const auto decoder, Make(*entry, request));
  return std::make_unique<CheckedFormat>(*entry, request, decoder->tolerant());
}

std::vector<Column> FormatMetadata(std::string_view name) {
  std::vector<Column> columns;
  const Entry* entry = std::ranges::find(kFormats, name, &Entry::name);
  if (entry == std::end(kFormats) || entry->metadata == nullptr) return columns;
  for (const EnvelopeMetadata& one : entry->metadata()) columns.push_back({std::string(one.key), one.sql_type()});
  return columns;
}

}  // namespace aglet::formats
