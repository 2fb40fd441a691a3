// The text of one value to its column's type. Every text format reads its values here.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "connectors/formats/field.h"

namespace aglet::formats {

// The start of some input, in quotes and fit to be shown whatever its bytes.
std::string Excerpt(std::string_view text);

// "column `a`: 'x' " and then `complaint`.
Status BadValue(const Field& field, std::string_view text, std::string_view complaint);

// What cannot be read exactly is refused, but digits past the type's scale are rounded or cut as a CAST does.
// For one thread.
class TextValues {
 public:
  // `own_prefix` starts the names of our own options for the format: "aglet.json.".
  TextValues(std::string own_prefix, bool from_debezium)
      : own_prefix_(std::move(own_prefix)), from_debezium_(from_debezium) {}

  // `text` is UTF-8. Fails for a type that is not a scalar.
  Status Add(std::string_view text, Field& field) {
    return field.is_text() ? field.AddBytes(text) : Convert(text, field);
  }
  // A decimal's digits as a big-endian number in base64, into a column of any numeric type.
  Status AddBase64Number(std::string_view text, int scale, Field& field);

 private:
  Status Convert(std::string_view text, Field& field);
  Status AddDecimal(std::string_view text, Field& field) const;
  Status AddTime(std::string_view text, Field& field) const;
  Status AddTimestamp(std::string_view text, Field& field) const;
  Status AddTicks(std::string_view text, int64_t ticks, Field& field) const;

  std::string own_prefix_;
  bool from_debezium_;
  std::string scratch_;
};

}  // namespace aglet::formats
