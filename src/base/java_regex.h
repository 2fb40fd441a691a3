// Java's regular expressions, run by PCRE2.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace aglet {

// For one thread, because it holds its last match.
class JavaRegex {
 public:
  static Result<JavaRegex> Make(std::string_view pattern);

  // Fails if the search takes too many steps or too much memory.
  Result<bool> Find(std::string_view text, size_t from = 0);
  // Calls `visit` after each match, as Java's Matcher finds them, while it returns true.
  Status ForEachMatch(std::string_view text, const std::function<bool()>& visit);

  // A part of the text of the last match. None if the group took no part, or does not exist.
  std::optional<std::string_view> Group(int64_t index) const;
  int64_t groups() const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  std::string_view text_;
};

}  // namespace aglet
