// The formats of the tools that capture a database's changes.
#pragma once

#include <memory>
#include <span>

#include "connectors/formats/json_decoder.h"

namespace aglet::formats {

std::unique_ptr<RowDecoder> MakeDebeziumDecoder(const FormatRequest& request);
std::span<const EnvelopeMetadata> DebeziumMetadata();

std::unique_ptr<RowDecoder> MakeCanalDecoder(const FormatRequest& request);
std::span<const EnvelopeMetadata> CanalMetadata();

std::unique_ptr<RowDecoder> MakeMaxwellDecoder(const FormatRequest& request);
std::span<const EnvelopeMetadata> MaxwellMetadata();

// For a message that says that the table was emptied, dropped or renamed, which no row can express.
inline Status CannotFollow(std::string_view what) {
  return Status::Invalid("the source table was ", what,
                         ", which cannot be followed row by row; load the target afresh ",
                         "from the messages after this one");
}

}  // namespace aglet::formats
