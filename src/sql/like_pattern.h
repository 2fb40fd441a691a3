#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace aglet::sql {

// A pattern in which % is any text and _ any character.
class LikePattern {
 public:
  // The byte after `escape` stands for itself.
  LikePattern(std::string_view pattern, char escape);

  bool Matches(std::string_view text) const;

 private:
  bool Take(std::string_view piece, std::string_view& text) const;

  std::vector<std::string> pieces_{1};  // what stands between the % signs
  bool wild_ = false;                   // whether one of them has a _
};

}  // namespace aglet::sql
