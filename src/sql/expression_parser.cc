#include "sql/expression_parser.h"

#include <absl/strings/ascii.h>

#include <utility>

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

constexpr std::string_view kRefusedInfixes[] = {
    "LIKE",     "NOT LIKE",    "SIMILAR TO",   "NOT SIMILAR TO",   "IS TRUE",
    "IS FALSE", "IS NOT TRUE", "IS NOT FALSE", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"};
constexpr std::string_view kRefusedPrefixes[] = {"CASE",         "EXISTS",       "TRY_CAST",  "CURRENT_TIMESTAMP",
                                                 "CURRENT_DATE", "CURRENT_TIME", "LOCALTIME", "LOCALTIMESTAMP"};
constexpr std::pair<std::string_view, Kind> kTypedLiterals[] = {
    {"DATE", Kind::kDate}, {"TIME", Kind::kTime}, {"TIMESTAMP", Kind::kTimestamp}};

class ExpressionParser {
 public:
  explicit ExpressionParser(TokenReader& reader) : reader_(reader) {}

  // Takes the operators that bind more tightly than `floor`.
  Expression Parse(Precedence floor) {
    TokenReader::Nesting nesting(reader_);
    const Span first = reader_.span();
    Expression left = ParsePrefix();
    while (const Infix* infix = AcceptInfix(floor)) {
      // A chain of ANDs or ORs is one node, so that a long one is not a deep one.
      if (infix->precedence > kAnd || left.kind != Kind::kOperator || left.text != infix->name) {
        left = Apply(infix->name, std::move(left), first);
        nesting.Deepen();
      }
      ParseRightSide(*infix, left.operands);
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
    reader_.RefuseAny(kRefusedInfixes);
    if (reader_.At("[")) reader_.Refuse(reader_.span(), "a subscript");
    return nullptr;
  }

  void ParseRightSide(const Infix& infix, std::vector<Expression>& operands) {
    if (infix.precedence == kIs) return;
    if (infix.name == "IN") {
      reader_.Expect("(");
      return ParseList(")", operands);
    }
    operands.push_back(Parse(infix.precedence));
    if (infix.name == "BETWEEN") {
      reader_.Expect("AND");
      operands.push_back(Parse(infix.precedence));
    }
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
      case TokenKind::kString: return Make(Kind::kString, Unquote(reader_.Take()), first);
      case TokenKind::kBytes: return Make(Kind::kBytes, Unquote(reader_.Take().substr(1)), first);
      case TokenKind::kWord: return ParseWord();
      case TokenKind::kQuotedName: return ParseName();
      default: break;
    }
    if (reader_.Accept("(")) {
      Expression row = ParseConstructor("ROW", ")", first);
      return row.operands.size() == 1 ? std::move(row.operands[0]) : std::move(row);
    }
    if (reader_.Accept("*")) return Make(Kind::kStar, "*", first);
    if (reader_.At("-") || reader_.At("+")) return ParseSigned();
    reader_.FailExpecting("an expression");
    return {};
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
    if (reader_.Accept("NULL")) return Make(Kind::kNull, "", first);
    if (reader_.At("TRUE") || reader_.At("FALSE"))
      return Make(Kind::kBoolean, absl::AsciiStrToUpper(reader_.Take()), first);
    if (reader_.Accept("NOT")) return Apply("NOT", Parse(kNot), first);
    if (reader_.Accept("ARRAY [")) return ParseConstructor("ARRAY", "]", first);
    if (reader_.Accept("MAP [")) return ParseConstructor("MAP", "]", first);
    if (reader_.Accept("ROW (")) return ParseConstructor("ROW", ")", first);
    if (reader_.Accept("CAST (")) return ParseCast(first);
    if (reader_.At("SELECT")) reader_.Refuse(first, "a subquery");
    reader_.RefuseAny(kRefusedPrefixes);

    const Token following = reader_.Following();
    if (following.kind == TokenKind::kString) {
      if (reader_.At("INTERVAL")) reader_.Refuse(first, "INTERVAL");
      for (const auto& [keyword, kind] : kTypedLiterals) {
        if (reader_.Accept(keyword)) return Make(kind, Unquote(reader_.Take()), first);
      }
    }
    if (reader_.script().TextOf(following.span) == "(" &&
        (reader_.AtName() || reader_.At("LEFT") || reader_.At("RIGHT"))) {
      return ParseCall();
    }
    if (!reader_.AtName()) reader_.FailExpecting("an expression");
    return ParseName();
  }

  Expression ParseCast(Span first) {
    std::vector<Expression> operands;
    operands.push_back(Parse(kAny));
    reader_.Expect("AS");
    auto type = std::make_shared<const SqlType>(ParseType(reader_));
    reader_.Expect(")");
    return {Kind::kCast, reader_.Since(first), "CAST", std::move(operands), std::move(type)};
  }

  Expression ParseCall() {
    const Span first = reader_.span();
    const std::string name = absl::AsciiStrToUpper(reader_.Take());
    // These have keywords among their arguments.
    for (const std::string_view special : {"EXTRACT", "TRIM", "SUBSTRING", "POSITION", "OVERLAY"}) {
      if (name == special) reader_.Refuse(first, "the function " + name);
    }
    reader_.Expect("(");
    if (reader_.At("DISTINCT")) reader_.Refuse(reader_.span(), "DISTINCT");
    std::vector<Expression> arguments;
    if (!reader_.Accept(")")) ParseList(")", arguments);
    if (reader_.At("OVER") || reader_.At("FILTER ("))
      reader_.Refuse(reader_.span(), absl::AsciiStrToUpper(reader_.text()));
    return Make(Kind::kFunction, name, first, std::move(arguments));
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

}  // namespace aglet::sql
