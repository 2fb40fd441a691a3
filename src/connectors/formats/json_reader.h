// JSON text into fields. Keys that nobody asks for are passed over, and only their brackets are checked.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/formats/field.h"
#include "connectors/formats/text_values.h"

namespace aglet::formats {

// Every `json` below is what Load gave, or a part of that which another call gave. For one thread.
class JsonReader {
 public:
  enum class Absent {
    kIsNull,
    kIsNullUnlessAllAre,  // an object with other keys only is taken for a mistake in the declaration
    kFails,
  };

  // `advice` follows the message about an object that has none of the columns.
  JsonReader(TextValues values, Absent absent, std::string advice);
  ~JsonReader();

  // The message, without a byte order mark or space around it. Valid until the next is loaded.
  std::string_view Load(std::string_view message);
  // The same for a second look, since the first may have had to rewrite it.
  std::string_view loaded() const;

  struct Member {
    std::string_view key;
    Field* rows = nullptr;  // if given, an object is added to this ROW, and only its start is in `json`
    std::string_view json;  // empty if the key is absent or null
    bool present = false;
  };
  Status Members(std::string_view json, std::span<Member> members);
  Status Elements(std::string_view json, std::vector<std::string_view>& elements);
  // A string without its quotes and escapes, valid until the next call; or another value as it is.
  Result<std::string_view> Text(std::string_view json);

  // Empty `json` is null.
  Status Add(std::string_view json, Field& field);
  // Adds the object as a row, with the values of `changes`, if that is not empty, in place of its own.
  Status AddRow(std::string_view json, Field& rows, std::string_view changes = {});

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace aglet::formats
