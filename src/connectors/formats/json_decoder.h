#pragma once

#include <optional>
#include <span>
#include <vector>

#include "connectors/formats/json_reader.h"
#include "connectors/formats/row_decoder.h"

namespace aglet::formats {

// Where a format's envelope has what a METADATA column asks for.
struct EnvelopeMetadata {
  enum class Type { kText, kMillis, kSeconds, kTextList, kTextMap, kIntMap };

  std::string_view key;
  Type type;
  std::string_view member;
  std::string_view inner = {};  // a member of that

  SqlType sql_type() const;
};

// The base of the formats whose messages are JSON.
class JsonDecoder : public RowDecoder {
 public:
  explicit JsonDecoder(const FormatRequest& request, std::span<const EnvelopeMetadata> offered = {});

 protected:
  Status ConfigureJson(FormatOptions& options, bool from_debezium = false,
                       JsonReader::Absent absent = JsonReader::Absent::kIsNullUnlessAllAre, std::string advice = "");

  // Fills `members_` from the object.
  Status ReadEnvelope(std::string_view json);
  // Gives the rows that have none yet their metadata, from `members_`.
  Status AddMetadata();
  Status AddChange(RowKind kind, std::string_view json, std::string_view changes = {});

  std::optional<JsonReader> reader_;
  // The format's own come first. ConfigureJson adds those that only metadata needs.
  std::vector<JsonReader::Member> members_;

 private:
  std::span<const EnvelopeMetadata> offered_;
  std::vector<const EnvelopeMetadata*> sources_;  // for each of `metadata_`
};

std::unique_ptr<RowDecoder> MakeJsonDecoder(const FormatRequest& request);

}  // namespace aglet::formats
