#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/ast_expression.h"
#include "sql/lexer.h"

namespace aglet::sql {

// The parsers' view of a script. The first error sticks: from then on the reader is at the end and accepts nothing, so
// every rule unwinds without a check after each step, and what it returns is thrown away.
class TokenReader {
 public:
  // Expressions and types nest no deeper than this, which keeps everything that recurses over them off the stack's end.
  static constexpr int kMaxDepth = 200;

  // Counts levels of nesting while it lives.
  class Nesting {
   public:
    explicit Nesting(TokenReader& reader) : reader_(reader), outer_depth_(reader.depth_) { Deepen(); }
    ~Nesting() { reader_.depth_ = outer_depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    void Deepen();

   private:
    TokenReader& reader_;
    int outer_depth_;
  };

  explicit TokenReader(const Script& script) : script_(script), token_(ScanToken(script.text(), 0)) {}

  const Status& status() const { return status_; }
  const Script& script() const { return script_; }
  int depth() const { return depth_; }
  TokenKind kind() const { return token_.kind; }
  Span span() const { return token_.span; }
  std::string_view text() const { return script_.TextOf(token_.span); }
  Token Following() const { return ScanToken(script_.text(), token_.span.end); }
  // From the start of `first` to the end of the last token taken.
  Span Since(Span first) const { return {first.begin, std::max(first.begin, taken_end_)}; }

  // A phrase is keywords or symbols with spaces between, such as "IF NOT EXISTS". Letter case does not matter.
  bool At(std::string_view phrase) const;
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  std::string_view Take();
  // Goes on from an offset, after text that is not made of tokens.
  void SkipTo(size_t offset);

  // At a quoted name, or at a word that does not begin a clause.
  bool AtName() const;
  ast::Name TakeName(std::string_view what);
  std::string TakeString(std::string_view what);
  int64_t TakeInteger(std::string_view what, int64_t min, int64_t max);

  void Fail(Span span, std::string_view message);
  // "expected ..., found ...", with the nearest of `keywords` as a suggestion.
  void FailExpecting(std::string_view what, std::span<const std::string_view> keywords = {});
  void Refuse(Span span, std::string_view construct);
  // Refuses the first of these phrases that the reader is at, if any.
  void RefuseAny(std::span<const std::string_view> phrases);

 private:
  void Stop(Status status);

  const Script& script_;
  Token token_;
  uint32_t taken_end_ = 0;
  int depth_ = 0;
  Status status_;
};

}  // namespace aglet::sql
