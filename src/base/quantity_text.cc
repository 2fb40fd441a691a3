#include "base/quantity_text.h"

#include <fmt/format.h>

namespace aglet {

std::string CountText(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", fmt::group_digits(count), noun, count == 1 ? "" : "s");
}

std::string BytesText(int64_t bytes) {
  if (bytes < 1000) return fmt::format("{} B", bytes);
  double size = static_cast<double>(bytes) / 1000;
  const char* prefix = "kMGTPE";
  for (; size >= 1000; ++prefix) size /= 1000;
  return fmt::format("{:.1f} {}B", size, *prefix);
}

std::string DurationText(std::chrono::duration<double> duration) {
  const double seconds = duration.count();
  const auto whole = static_cast<int64_t>(seconds);
  if (whole < 1) return fmt::format("{:.0f} ms", seconds * 1000);
  if (whole < 60) return fmt::format("{:.1f} s", seconds);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace aglet
