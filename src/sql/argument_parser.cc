#include "sql/argument_parser.h"

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"

namespace aglet::sql {
namespace {

using ast::Expression;
using Kind = Expression::Kind;
using Arguments = std::vector<Expression>;

constexpr std::string_view kTimeUnits[] = {
    "MILLENNIUM", "CENTURY", "DECADE", "YEAR",   "ISOYEAR", "QUARTER",     "MONTH",       "WEEK",       "DAY",  "DOY",
    "DOW",        "ISODOW",  "HOUR",   "MINUTE", "SECOND",  "MILLISECOND", "MICROSECOND", "NANOSECOND", "EPOCH"};

Expression Keyword(const TokenReader& reader, std::string_view text) {
  return {Kind::kString, reader.span(), std::string(text)};
}

Expression TakeTimeUnit(TokenReader& reader) {
  for (const std::string_view unit : kTimeUnits) {
    const std::string name(unit);
    if (reader.Accept(name) || reader.Accept(name + "S") || reader.Accept("SQL_TSI_" + name))
      return Keyword(reader, unit);
  }
  reader.FailExpecting("a unit such as DAY or SECOND", kTimeUnits);
  return {};
}

void ParseRest(TokenReader& reader, Arguments& arguments) {
  while (reader.Accept(",")) arguments.push_back(ParseExpression(reader));
}

void ParseAfter(TokenReader& reader, std::string_view phrase, Arguments& arguments) {
  reader.Expect(phrase);
  arguments.push_back(ParseExpression(reader));
}

void ParseIfAfter(TokenReader& reader, std::string_view phrase, Arguments& arguments) {
  if (reader.At(phrase)) ParseAfter(reader, phrase, arguments);
}

void ParseExtract(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(TakeTimeUnit(reader));
  ParseAfter(reader, "FROM", arguments);
}

void ParseUnitFirst(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(TakeTimeUnit(reader));
  ParseRest(reader, arguments);
}

void ParseRounding(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(ParseExpression(reader));
  if (reader.Accept("TO")) arguments.insert(arguments.begin(), TakeTimeUnit(reader));
}

// The side, the characters and the text.
void ParseTrim(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(AcceptKeyword(reader, {"BOTH", "LEADING", "TRAILING"}));
  if (!reader.At("FROM")) arguments.push_back(ParseExpression(reader));
  ParseIfAfter(reader, "FROM", arguments);
  if (arguments.size() == 2) arguments.insert(arguments.begin() + 1, Keyword(reader, " "));
}

void ParseSubstring(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(ParseExpression(reader));
  ParseAfter(reader, reader.At("FROM") ? "FROM" : ",", arguments);
  ParseIfAfter(reader, reader.At("FOR") ? "FOR" : ",", arguments);
}

void ParsePosition(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(ParseArithmetic(reader));
  ParseAfter(reader, "IN", arguments);
  ParseIfAfter(reader, "FROM", arguments);
}

void ParseOverlay(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(ParseExpression(reader));
  ParseAfter(reader, "PLACING", arguments);
  ParseAfter(reader, "FROM", arguments);
  ParseIfAfter(reader, "FOR", arguments);
}

void ParseDocumentAndPath(TokenReader& reader, Arguments& arguments) {
  arguments.push_back(ParseExpression(reader));
  ParseAfter(reader, ",", arguments);
}

// 0 for ON EMPTY, 1 for ON ERROR.
size_t TakeOccasion(TokenReader& reader) {
  if (reader.Accept("ON EMPTY")) return 0;
  reader.Expect("ON ERROR");
  return 1;
}

// What to do on an error, the document and the path.
void ParseJsonExists(TokenReader& reader, Arguments& arguments) {
  ParseDocumentAndPath(reader, arguments);
  const bool given = !reader.At(")");
  arguments.insert(arguments.begin(), AcceptKeyword(reader, {"FALSE", "TRUE", "UNKNOWN", "ERROR"}));
  if (given) reader.Expect("ON ERROR");
}

// What to do on nothing and on an error, the document, the path, the two defaults, and a NULL of the type to return.
void ParseJsonValue(TokenReader& reader, Arguments& arguments) {
  arguments.assign(2, Keyword(reader, "NULL"));
  ParseDocumentAndPath(reader, arguments);
  const Expression null{Kind::kNull, reader.span()};
  arguments.resize(7, null);
  if (reader.Accept("RETURNING")) {
    arguments[6] = {Kind::kCast, null.span, "CAST", {null}, std::make_shared<const SqlType>(ParseType(reader))};
  }
  while (reader.At("NULL") || reader.At("ERROR") || reader.At("DEFAULT")) {
    Expression action = AcceptKeyword(reader, {"NULL", "ERROR", "DEFAULT"});
    Expression fallback = action.text == "DEFAULT" ? ParseExpression(reader) : null;
    const size_t occasion = TakeOccasion(reader);
    arguments[occasion] = std::move(action);
    arguments[4 + occasion] = std::move(fallback);
  }
}

// What to do on nothing and on an error, the wrapper, the document and the path.
void ParseJsonQuery(TokenReader& reader, Arguments& arguments) {
  arguments.assign(2, Keyword(reader, "NULL"));
  arguments.push_back(Keyword(reader, "WITHOUT"));
  ParseDocumentAndPath(reader, arguments);
  if (const bool with = reader.Accept("WITH"); with || reader.Accept("WITHOUT")) {
    if (with) arguments[2] = AcceptKeyword(reader, {"UNCONDITIONAL", "CONDITIONAL"});
    reader.Accept("ARRAY");
    reader.Expect("WRAPPER");
  }
  while (reader.At("NULL") || reader.At("ERROR") || reader.At("EMPTY")) {
    Expression action = AcceptKeyword(reader, {"NULL", "ERROR", "EMPTY ARRAY", "EMPTY OBJECT"});
    arguments[TakeOccasion(reader)] = std::move(action);
  }
}

// "NULL" or "ABSENT", then the items, which for an object are keys and values by turns.
void ParseJsonItems(TokenReader& reader, bool object, Arguments& arguments) {
  arguments.push_back(Keyword(reader, object ? "NULL" : "ABSENT"));
  if (!reader.At(")") && !reader.At("NULL ON") && !reader.At("ABSENT ON")) {
    do {
      if (object && !reader.At("KEY VALUE")) reader.Accept("KEY");
      arguments.push_back(ParseExpression(reader));
      if (object) ParseAfter(reader, "VALUE", arguments);
      reader.Accept("FORMAT JSON");
    } while (reader.Accept(","));
  }
  if (reader.At(")")) return;
  arguments[0] = AcceptKeyword(reader, {"NULL", "ABSENT"});
  reader.Expect("ON NULL");
}

void ParseJsonObject(TokenReader& reader, Arguments& arguments) { ParseJsonItems(reader, true, arguments); }
void ParseJsonArray(TokenReader& reader, Arguments& arguments) { ParseJsonItems(reader, false, arguments); }

struct Grammar {
  std::string_view function;
  void (*parse)(TokenReader&, Arguments&);
};

constexpr Grammar kGrammars[] = {{"EXTRACT", ParseExtract},
                                 {"TIMESTAMPADD", ParseUnitFirst},
                                 {"TIMESTAMPDIFF", ParseUnitFirst},
                                 {"FLOOR", ParseRounding},
                                 {"CEIL", ParseRounding},
                                 {"CEILING", ParseRounding},
                                 {"TRIM", ParseTrim},
                                 {"SUBSTRING", ParseSubstring},
                                 {"POSITION", ParsePosition},
                                 {"OVERLAY", ParseOverlay},
                                 {"JSON_EXISTS", ParseJsonExists},
                                 {"JSON_VALUE", ParseJsonValue},
                                 {"JSON_QUERY", ParseJsonQuery},
                                 {"JSON_OBJECT", ParseJsonObject},
                                 {"JSON_OBJECTAGG", ParseJsonObject},
                                 {"JSON_ARRAY", ParseJsonArray},
                                 {"JSON_ARRAYAGG", ParseJsonArray}};

}  // namespace

std::vector<Expression> ParseArguments(TokenReader& reader, std::string_view function) {
  Arguments arguments;
  if (const auto* grammar = std::ranges::find(kGrammars, function, &Grammar::function);
      grammar != std::end(kGrammars)) {
    grammar->parse(reader, arguments);
  } else if (!reader.At(")")) {
    arguments.push_back(ParseExpression(reader));
    ParseRest(reader, arguments);
  }
  return arguments;
}

Expression AcceptKeyword(TokenReader& reader, std::initializer_list<std::string_view> phrases) {
  const auto* found = std::ranges::find_if(phrases, [&](std::string_view phrase) { return reader.Accept(phrase); });
  return Keyword(reader, found == phrases.end() ? *phrases.begin() : *found);
}

}  // namespace aglet::sql
