// MySQL's JSON as the binlog holds it, turned into the text that a query gives. The bytes are not trusted.
#pragma once

#include <string>
#include <string_view>

namespace aglet::mysql {

struct JsonStyle {
  bool marks_reals = true;  // a whole DOUBLE is spelt 1.0, which early releases of MySQL 5.7 spell 1
};

// Appends to `out`. False if the document is malformed.
bool AppendJsonText(std::string_view document, JsonStyle style, std::string& out);

// The same for the document as the `changes` of a partial update leave it. False too if they do not fit it.
bool AppendChangedJsonText(std::string_view document, std::string_view changes, JsonStyle style, std::string& out);

// MySQL 5.7 leaves two control characters unescaped in its own text, which then is not JSON. Valid until `scratch`
// changes.
std::string_view RepairJsonText(std::string_view text, std::string& scratch);

}  // namespace aglet::mysql
