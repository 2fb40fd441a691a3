#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace aglet::mysql {

// Turns text in one of MySQL's character sets into UTF-8.
class Transcoder {
 public:
  // Null for the sets that are UTF-8 already.
  static Result<std::unique_ptr<Transcoder>> Make(std::string_view charset);
  Transcoder(const Transcoder&) = delete;
  ~Transcoder();

  // Valid until the next call. None if the bytes are not text in the set.
  std::optional<std::string_view> ToUtf8(std::string_view text);

 private:
  Transcoder(void* converter, std::string_view charset);

  void* converter_;
  bool extends_ascii_;
  bool has_controls_;  // bytes from 0x80 to 0x9F that iconv lacks are the code points of the same number
  bool is_big5_;
  std::vector<std::pair<std::string_view, std::string_view>> corrections_;
  std::string corrected_;
  std::string buffer_;
};

}  // namespace aglet::mysql
