// Quantities for people to read.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace aglet {

// "1 row", "1,200 rows"
std::string CountText(int64_t count, std::string_view noun);
// "512 B", "1.2 MB"
std::string BytesText(int64_t bytes);
// "40 ms", "1.2 s", "3 min 5 s", "2 h 10 min"
std::string DurationText(std::chrono::duration<double> duration);

}  // namespace aglet
