// How far a table has been read, as it is stored with each commit.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/schema/layout.h"

namespace aglet::mysql {

// The end of every error after which the stored position is of no more use.
constexpr std::string_view kWayOn =
    "To go on, load it afresh: into a new table, or into this one after `aglet reset PATH`, "
    "which keeps any rows that MySQL has deleted meanwhile";

struct BinlogPosition {
  std::string file;
  uint64_t offset = 0;

  bool operator==(const BinlogPosition&) const = default;
  // A file's number gains a digit after 999999.
  std::strong_ordering operator<=>(const BinlogPosition& other) const {
    if (file.size() != other.file.size()) return file.size() <=> other.file.size();
    return std::tie(file, offset) <=> std::tie(other.file, other.offset);
  }
  std::string ToString() const { return file + ":" + std::to_string(offset); }
};

// A point between two transactions, with what it takes to read on from there.
struct Cursor {
  BinlogPosition position;
  uint32_t file_created = 0;  // tells the file from a later one of the same name; 0 if not known yet
  // The table's columns, since row events do not name them. Before `described_at` they are only assumed, and an
  // ALTER TABLE that turns up there is already in them, which is harmless unless rows have been decoded.
  Layout layout;
  BinlogPosition described_at;
  bool decoded_rows = false;
};

// The values of a key's columns as text, joined by commas. Two keys are equal when MySQL stores the same bytes.
using Key = std::string;

// The keys after those of the range before it.
struct KeyRange {
  std::optional<Key> last;                  // none in the last range
  std::optional<BinlogPosition> watermark;  // its rows were given as they were at this position; none if not yet

  bool operator==(const KeyRange&) const = default;
};

struct SourcePosition {
  std::string address;
  std::string server_uuid;
  Cursor cursor;
  // The first load. There are no ranges once it is complete and the cursor has passed every watermark.
  std::vector<KeyRange> ranges;
  std::vector<std::string> key_columns;
  int64_t loaded_rows = 0;

  std::string ToJson() const;
  static Result<SourcePosition> FromJson(std::string_view text);
};

}  // namespace aglet::mysql
