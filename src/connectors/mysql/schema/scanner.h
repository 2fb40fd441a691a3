// The tokens of a statement in MySQL's dialect.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::mysql {

// The bits of sql_mode that change what a statement means. MariaDB numbers them alike.
constexpr uint64_t kRealAsFloat = 1U << 0;
constexpr uint64_t kNoBackslashEscapes = 1U << 20;
constexpr uint64_t kStrictTables = 3U << 21;

using Words = std::initializer_list<std::string_view>;

struct Token {
  std::string text;  // without its quotes and escapes
  char quote = 0;

  bool Is(std::string_view word) const;
  bool IsAny(Words words) const;
};

// Reads tokens only as far as it is asked to, since a statement can be huge. Past the end they are empty.
// A copy is a bookmark.
class Scanner {
 public:
  explicit Scanner(std::string_view sql, uint64_t sql_mode = 0);

  bool done() const { return done_; }
  const Token& next() const { return next_; }
  Token Take();

  // Takes the next token if it is one of these.
  bool Skip(Words words);
  void SkipAll(Words words);
  // Takes these in their order, or nothing.
  bool SkipPhrase(Words words);
  // Up to and with the parenthesis that closes one which has been taken. Gives the tokens at that level.
  std::vector<Token> TakeGroup();

  bool AtClauseEnd() const { return done_ || next_.IsAny({",", ")"}); }
  // Up to the end of the clause.
  void SkipClause();

 private:
  void SkipPast(std::string_view end);
  void SkipSpace();
  Token Read();

  std::string_view rest_;
  bool backslash_escapes_;
  bool in_code_comment_ = false;
  Token next_;
  bool done_ = false;
};

}  // namespace aglet::mysql
