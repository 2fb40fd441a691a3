// The text of the values that a server stores as bytes. Each function appends to `out`.
#pragma once

#include <string>
#include <string_view>

namespace aglet::mysql {

// As Flink CDC spells it: {"coordinates":[1,2],"type":"Point","srid":0}. False if the bytes are malformed.
bool AppendGeometryText(std::string_view stored, std::string& out);

// As MariaDB spells them. A UUID has 16 bytes, and an address 4 or 16.
void AppendUuidText(std::string_view bytes, std::string& out);
void AppendAddressText(std::string_view bytes, std::string& out);

}  // namespace aglet::mysql
