#include "sql/expression_parser.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "sql/argument_parser.h"
#include "sql/query_parser.h"
#include "sql/text_parser.h"

namespace aglet::sql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;

// From the loosest to the tightest.
enum Precedence { kAny, kOr, kAnd, kNot, kIs, kComparison, kSum, kProduct, kSign };

struct Infix {
  std::string_view phrase;
  Precedence precedence;
  std::string_view name;
  bool negated = false;
};

constexpr Infix kInfixes[] = {{"OR", kOr, "OR"},
                              {"AND", kAnd, "AND"},
                              {"IS NULL", kIs, "IS NULL"},
                              {"IS NOT NULL", kIs, "IS NOT NULL"},
                              {"IS UNKNOWN", kIs, "IS NULL"},
                              {"IS NOT UNKNOWN", kIs, "IS NOT NULL"},
                              {"IS TRUE", kIs, "IS TRUE"},
                              {"IS NOT TRUE", kIs, "IS TRUE", true},
                              {"IS FALSE", kIs, "IS FALSE"},
                              {"IS NOT FALSE", kIs, "IS FALSE", true},
                              {"IS JSON", kIs, "IS JSON"},
                              {"IS NOT JSON", kIs, "IS JSON", true},
                              {"IS DISTINCT FROM", kComparison, "IS DISTINCT FROM"},
                              {"IS NOT DISTINCT FROM", kComparison, "IS DISTINCT FROM", true},
                              {"LIKE", kComparison, "LIKE"},
                              {"NOT LIKE", kComparison, "LIKE", true},
                              {"SIMILAR TO", kComparison, "SIMILAR TO"},
                              {"NOT SIMILAR TO", kComparison, "SIMILAR TO", true},
                              {"OVERLAPS", kComparison, "OVERLAPS"},
                              {"=", kComparison, "="},
                              {"<>", kComparison, "<>"},
                              {"!=", kComparison, "<>"},
                              {"<", kComparison, "<"},
                              {"<=", kComparison, "<="},
                              {">", kComparison, ">"},
                              {">=", kComparison, ">="},
                              {"IN", kComparison, "IN"},
                              {"NOT IN", kComparison, "IN", true},
                              {"BETWEEN", kComparison, "BETWEEN"},
                              {"NOT BETWEEN", kComparison, "BETWEEN", true},
                              {"+", kSum, "+"},
                              {"-", kSum, "-"},
                              {"*", kProduct, "*"},
                              {"/", kProduct, "/"},
                              {"%", kProduct, "%"},
                              {"||", kProduct, "||"}};

constexpr std::string_view kWithoutParentheses[] = {"CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME",
                                                    "LOCALTIMESTAMP"};
constexpr std::pair<std::string_view, Kind> kTypedLiterals[] = {
    {"DATE", Kind::kDate}, {"TIME", Kind::kTime}, {"TIMESTAMP", Kind::kTimestamp}};

bool IsOperator(const Expression& expression, std::string_view name) {
  return expression.kind == Kind::kOperator && expression.text == name;
}

// Puts the fields of each ROW in its place.
void SpreadRows(std::vector<Expression>& operands) {
  std::vector<Expression> spread;
  for (Expression& operand : operands) {
    if (IsOperator(operand, "ROW")) {
      std::ranges::move(operand.operands, std::back_inserter(spread));
    } else {
      spread.push_back(std::move(operand));
    }
  }
  operands = std::move(spread);
}

// Whether a query starts here, which "((SELECT 1) + 1)" does not.
bool AtSubquery(const TokenReader& reader) {
  if (!reader.At("(")) return AtQuery(reader);
  TokenReader ahead = reader;
  int open = 0;
  while (open <= TokenReader::kMaxDepth && ahead.Accept("(")) ++open;
  if (ahead.At("(") || !AtQuery(ahead)) return false;
  while (open > 0 && ahead.kind() != TokenKind::kEnd) {
    const std::string_view text = ahead.Take();
    open += text == "(" ? 1 : text == ")" ? -1 : 0;
  }
  return ahead.At("UNION") || ahead.At("INTERSECT") || ahead.At("EXCEPT") || ahead.At("ORDER") || ahead.At("LIMIT");
}

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenReader& reader) : reader_(reader) {}

  // Takes the operators that bind more tightly than `floor`.
  Expression Parse(Precedence floor) {
    TokenReader::Nesting nesting(reader_);
    const Span first = reader_.span();
    Expression left = ParsePrefix();
    while (reader_.text() == "[" || reader_.text() == ".") {
      left = ParseAccess(std::move(left), first);
      nesting.Deepen();
    }
    while (const Infix* infix = AcceptInfix(floor)) {
      // A chain of ANDs or ORs is one node, so that a long one is not a deep one.
      if (infix->precedence > kAnd || !IsOperator(left, infix->name)) {
        left = Apply(infix->name, std::move(left), first);
        nesting.Deepen();
      }
      ParseRightSide(*infix, left);
      left.span = reader_.Since(first);
      if (infix->negated) left = Apply("NOT", std::move(left), first);
    }
    return left;
  }

 private:
  Expression Make(Kind kind, std::string_view text, Span first, std::vector<Expression> operands = {}) {
    return {kind, reader_.Since(first), std::string(text), std::move(operands)};
  }

  Expression Apply(std::string_view name, Expression operand, Span first) {
    Expression applied = Make(Kind::kOperator, name, first);
    applied.operands.push_back(std::move(operand));
    return applied;
  }

  const Infix* AcceptInfix(Precedence floor) {
    if (reader_.text() == "," || reader_.text() == ")") return nullptr;  // spares a long VALUES the search
    for (const Infix& infix : kInfixes) {
      if (infix.precedence > floor && reader_.Accept(infix.phrase)) return &infix;
    }
    return nullptr;
  }

  // a[1] or (a).b
  Expression ParseAccess(Expression subject, Span first) {
    const bool subscript = reader_.Take() == "[";
    Expression access = Apply(subscript ? "[]" : ".", std::move(subject), first);
    if (subscript) {
      access.operands.push_back(Parse(kAny));
      reader_.Expect("]");
    } else {
      const ast::Name field = reader_.TakeName("a field name");
      access.operands.push_back({Kind::kString, field.span, field.text});
    }
    access.span = reader_.Since(first);
    return access;
  }

  void ParseRightSide(const Infix& infix, Expression& applied) {
    std::vector<Expression>& operands = applied.operands;
    if (infix.name == "IS JSON") {
      operands.insert(operands.begin(), AcceptKeyword(reader_, {"VALUE", "SCALAR", "ARRAY", "OBJECT"}));
    }
    if (infix.precedence == kIs) return;
    if (infix.name == "IN") return ParseIn(applied);
    if (infix.precedence == kComparison && !absl::ascii_isalpha(infix.name[0])) {
      const bool all = reader_.Accept("ALL (");
      if (all || reader_.Accept("ANY (") || reader_.Accept("SOME (")) {
        applied.text += all ? " ALL" : " ANY";
        return ParseSubquery(applied);
      }
    }
    if (infix.name == "BETWEEN" && !reader_.Accept("ASYMMETRIC") && reader_.Accept("SYMMETRIC"))
      applied.text += " SYMMETRIC";
    operands.push_back(Parse(infix.precedence));
    if (infix.name == "BETWEEN") {
      reader_.Expect("AND");
      operands.push_back(Parse(infix.precedence));
    } else if (infix.name == "OVERLAPS") {
      SpreadRows(operands);
    } else if ((infix.name == "LIKE" || infix.name == "SIMILAR TO") && reader_.Accept("ESCAPE")) {
      operands.push_back(Parse(infix.precedence));
    }
  }

  void ParseIn(Expression& in) {
    reader_.Expect("(");
    if (AtSubquery(reader_)) return ParseSubquery(in);
    ParseList(")", in.operands);
    // Parentheses around the query do not make it a list of one value.
    if (in.operands.size() == 2 && in.operands[1].kind == Kind::kSubquery && in.operands[1].text.empty()) {
      in.kind = Kind::kSubquery;
      in.query = in.operands[1].query;
      in.operands.pop_back();
      SpreadRows(in.operands);
    }
  }

  // After its opening parenthesis.
  void ParseSubquery(Expression& subquery) {
    const TokenReader::Nesting nesting(reader_);
    subquery.kind = Kind::kSubquery;
    SpreadRows(subquery.operands);
    subquery.query = std::make_shared<const ast::Query>(ParseQuery(reader_));
    reader_.Expect(")");
    subquery.span = reader_.Since(subquery.span);
  }

  Expression ParseSubquery(std::string_view text, Span first) {
    Expression subquery = Make(Kind::kSubquery, text, first);
    ParseSubquery(subquery);
    return subquery;
  }

  void ParseList(std::string_view close, std::vector<Expression>& items) {
    do {
      items.push_back(Parse(kAny));
    } while (reader_.Accept(","));
    reader_.Expect(close);
  }

  Expression ParseConstructor(std::string_view name, std::string_view close, Span first) {
    std::vector<Expression> items;
    ParseList(close, items);
    return Make(Kind::kOperator, name, first, std::move(items));
  }

  Expression ParsePrefix() {
    const Span first = reader_.span();
    switch (reader_.kind()) {
      case TokenKind::kNumber: return Make(Kind::kNumber, reader_.Take(), first);
      case TokenKind::kString: return Make(Kind::kString, TakeText(reader_), first);
      case TokenKind::kBytes: return Make(Kind::kBytes, Unquote(reader_.Take().substr(1)), first);
      case TokenKind::kWord: return ParseWord();
      case TokenKind::kQuotedName: return ParseName();
      default: break;
    }
    if (reader_.Accept("(")) {
      if (AtSubquery(reader_)) return ParseSubquery("", first);
      Expression row = ParseConstructor("ROW", ")", first);
      return row.operands.size() == 1 ? ParseRangeOf(std::move(row.operands[0]), first) : std::move(row);
    }
    if (reader_.Accept("*")) return Make(Kind::kStar, "*", first);
    if (reader_.At("-") || reader_.At("+")) return ParseSigned();
    reader_.FailExpecting("an expression");
    return {};
  }

  // After its parentheses, a difference of times may have a range, as in (a - b) DAY.
  Expression ParseRangeOf(Expression inner, Span first) {
    constexpr std::string_view kUnits[] = {"YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"};
    if (!IsOperator(inner, "-") || inner.operands.size() != 2) return inner;
    const auto* unit = std::ranges::find_if(kUnits, [&](std::string_view it) { return reader_.At(it); });
    if (unit == std::end(kUnits)) return inner;
    ParseIntervalRange(reader_);
    inner.operands.push_back(Make(Kind::kString, unit < kUnits + 2 ? "MONTH" : "MILLISECOND", first));
    std::ranges::reverse(inner.operands);
    return Make(Kind::kOperator, "TIME BETWEEN", first, std::move(inner.operands));
  }

  // The sign is part of a number, because the least BIGINT has no positive twin.
  Expression ParseSigned() {
    const Span first = reader_.span();
    const std::string_view sign = reader_.Take();
    Expression operand = Parse(kSign);
    if (operand.kind != Kind::kNumber) return Apply(sign, std::move(operand), first);
    if (sign == "-") operand.text = operand.text.starts_with('-') ? operand.text.substr(1) : "-" + operand.text;
    operand.span = reader_.Since(first);
    return operand;
  }

  Expression ParseWord() {
    const Span first = reader_.span();
    if (const std::optional<std::string> text = AcceptPrefixedText(reader_)) return Make(Kind::kString, *text, first);
    if (reader_.Accept("NULL")) return Make(Kind::kNull, "", first);
    if (reader_.At("TRUE") || reader_.At("FALSE"))
      return Make(Kind::kBoolean, absl::AsciiStrToUpper(reader_.Take()), first);
    if (reader_.Accept("NOT")) return Apply("NOT", Parse(kNot), first);
    if (reader_.Accept("ARRAY [")) return ParseConstructor("ARRAY", "]", first);
    if (reader_.Accept("MAP [")) return ParseConstructor("MAP", "]", first);
    if (reader_.Accept("ROW (")) return ParseConstructor("ROW", ")", first);
    if (reader_.At("CAST (") || reader_.At("TRY_CAST (")) return ParseCast();
    if (reader_.Accept("CASE")) return ParseCase(first);
    if (reader_.Accept("EXISTS (")) return ParseSubquery("EXISTS", first);

    const Token following = reader_.Following();
    const std::string_view next = reader_.script().TextOf(following.span);
    if (reader_.At("INTERVAL") && AtIntervalValue()) return ParseInterval();
    if (following.kind == TokenKind::kString) {
      for (const auto& [keyword, kind] : kTypedLiterals) {
        if (reader_.Accept(keyword)) return Make(kind, Unquote(reader_.Take()), first);
      }
    }
    if (next == "(" && (reader_.AtName() || reader_.At("LEFT") || reader_.At("RIGHT"))) return ParseCall();
    for (const std::string_view name : kWithoutParentheses) {
      if (reader_.Accept(name)) return Make(Kind::kFunction, name, first);
    }
    if (!reader_.AtName()) reader_.FailExpecting("an expression");
    return ParseName();
  }

  // A column may be named "interval", too.
  bool AtIntervalValue() const {
    TokenReader ahead = reader_;
    ahead.Take();
    const bool sign = ahead.Accept("-") || ahead.Accept("+");
    return ahead.kind() == TokenKind::kString || (!sign && ahead.kind() == TokenKind::kNumber);
  }

  Expression ParseInterval() {
    const Span first = reader_.span();
    reader_.Take();
    const bool negated = !reader_.Accept("+") && reader_.Accept("-");
    const std::string text =
        reader_.kind() == TokenKind::kString ? Unquote(reader_.Take()) : std::string(reader_.Take());
    std::vector<Expression> range;
    range.push_back(Make(Kind::kString, ParseIntervalRange(reader_), first));
    Expression interval = Make(Kind::kInterval, text, first, std::move(range));
    return negated ? Apply("-", std::move(interval), first) : std::move(interval);
  }

  Expression ParseCast() {
    const Span first = reader_.span();
    std::string name = absl::AsciiStrToUpper(reader_.Take());
    reader_.Expect("(");
    std::vector<Expression> operands;
    operands.push_back(Parse(kAny));
    reader_.Expect("AS");
    auto type = std::make_shared<const SqlType>(ParseType(reader_));
    reader_.Expect(")");
    return {Kind::kCast, reader_.Since(first), std::move(name), std::move(operands), std::move(type)};
  }

  // "CASE" has a condition and a value for each arm, then the ELSE value. "CASE OF" has its subject before those, and
  // in place of each condition a "LIST" of what the subject may equal.
  Expression ParseCase(Span first) {
    std::vector<Expression> operands;
    const bool searched = reader_.At("WHEN");
    if (!searched) operands.push_back(Parse(kAny));
    reader_.Expect("WHEN");
    do {
      if (searched) {
        operands.push_back(Parse(kAny));
        reader_.Expect("THEN");
      } else {
        operands.push_back(ParseConstructor("LIST", "THEN", reader_.span()));
      }
      operands.push_back(Parse(kAny));
    } while (reader_.Accept("WHEN"));
    operands.push_back(reader_.Accept("ELSE") ? Parse(kAny) : Make(Kind::kNull, "", first));
    reader_.Expect("END");
    return Make(Kind::kOperator, searched ? "CASE" : "CASE OF", first, std::move(operands));
  }

  Expression ParseCall() {
    const Span first = reader_.span();
    Expression call = Make(Kind::kFunction, absl::AsciiStrToUpper(reader_.Take()), first);
    reader_.Expect("(");
    call.distinct = reader_.Accept("DISTINCT");
    if (!call.distinct && reader_.Following().kind != TokenKind::kSymbol) reader_.Accept("ALL");
    call.operands = ParseArguments(reader_, call.text);
    reader_.Expect(")");
    if (reader_.Accept("FILTER (")) {
      reader_.Expect("WHERE");
      call.filter = std::make_shared<const Expression>(Parse(kAny));
      reader_.Expect(")");
    }
    if (reader_.Accept("OVER")) call.over = ParseWindow(reader_);
    call.span = reader_.Since(first);
    return call;
  }

  Expression ParseName() {
    const Span first = reader_.span();
    std::vector<Expression> qualifiers;
    ast::Name name = reader_.TakeName("a name");
    while (reader_.Accept(".")) {
      qualifiers.push_back({Kind::kName, name.span, name.text});
      if (reader_.Accept("*")) return Make(Kind::kStar, "*", first, std::move(qualifiers));
      name = reader_.TakeName("a name");
    }
    return Make(Kind::kName, name.text, first, std::move(qualifiers));
  }

  TokenReader& reader_;
};

}  // namespace

ast::Expression ParseExpression(TokenReader& reader) { return ExpressionParser(reader).Parse(kAny); }
ast::Expression ParseArithmetic(TokenReader& reader) { return ExpressionParser(reader).Parse(kComparison); }

}  // namespace aglet::sql
