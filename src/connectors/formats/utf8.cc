#include "connectors/formats/utf8.h"

#include <simdjson.h>

namespace aglet::formats {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

Status NotUtf8() { return Status::Invalid("the text is not UTF-8; save it as UTF-8, or convert it with iconv"); }

}  // namespace aglet::formats
