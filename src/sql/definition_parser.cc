// The grammar of CREATE, DROP and ALTER.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/query_parser.h"
#include "sql/statement_parser.h"

namespace aglet::sql {
namespace {

using ast::ObjectKind;

constexpr std::string_view kObjectKeywords[] = {"CATALOG", "DATABASE", "TABLE", "VIEW"};  // as in ObjectKind
constexpr std::string_view kLikeStrategies[] = {"INCLUDING", "EXCLUDING", "OVERWRITING"};
constexpr std::string_view kLikeFeatures[] = {"ALL",     "CONSTRAINTS", "GENERATED", "METADATA",
                                              "OPTIONS", "PARTITIONS",  "WATERMARKS"};

// The value of an enumeration whose keywords are listed in its order.
template <typename Enum>
Enum TakeKeyword(TokenReader& reader, std::span<const std::string_view> keywords, std::string_view what) {
  const auto found = std::ranges::find_if(keywords, [&](std::string_view word) { return reader.Accept(word); });
  if (found != keywords.end()) return static_cast<Enum>(found - keywords.begin());
  reader.FailExpecting(what, keywords);
  return {};
}

ObjectKind TakeObjectKind(TokenReader& reader, bool temporary) {
  const Span span = reader.span();
  const auto kind = TakeKeyword<ObjectKind>(reader, kObjectKeywords, "TABLE, VIEW, DATABASE or CATALOG");
  if (temporary && kind < ObjectKind::kTable) reader.Fail(span, "only a table or a view can be TEMPORARY");
  return kind;
}

std::string ParseComment(TokenReader& reader) { return reader.Accept("COMMENT") ? reader.TakeString("a comment") : ""; }

Span SkipExpression(TokenReader& reader) {
  const Span first = reader.span();
  ParseExpression(reader);
  return reader.Since(first);
}

bool AcceptPrimaryKey(TokenReader& reader, const ast::TableElements& elements) {
  const Span first = reader.span();
  const bool named = reader.Accept("CONSTRAINT");
  if (named) reader.TakeName("the constraint's name");
  if (reader.At("UNIQUE")) reader.Refuse(reader.span(), "UNIQUE");
  if (!named && !reader.At("PRIMARY")) return false;
  reader.Expect("PRIMARY KEY");
  if (!elements.primary_key.empty()) reader.Fail(reader.Since(first), "the table already has a primary key");
  return true;
}

void ParseColumn(TokenReader& reader, ast::TableElements& elements) {
  ast::ColumnDefinition column{reader.TakeName("a column name")};
  if (reader.Accept("AS")) {
    column.expression = SkipExpression(reader);
  } else {
    column.type = ParseType(reader);
    if (reader.Accept("METADATA")) {
      column.metadata_key = reader.Accept("FROM") ? reader.TakeString("a key in single quotes") : column.name.text;
      column.is_virtual = reader.Accept("VIRTUAL");
    }
  }
  while (true) {
    if (AcceptPrimaryKey(reader, elements)) {
      elements.primary_key = {column.name};
      reader.Accept("NOT ENFORCED");
    } else if (reader.At("COMMENT")) {
      column.comment = ParseComment(reader);
    } else if (reader.Accept("NOT NULL")) {
      column.type.nullable = false;
    } else {
      break;
    }
  }
  elements.columns.push_back(std::move(column));
  CheckColumnCount(reader, elements.columns.size());
}

void ParseElement(TokenReader& reader, ast::TableElements& elements) {
  const Span first = reader.span();
  if (reader.Accept("WATERMARK FOR")) {
    if (elements.watermark) reader.Fail(reader.Since(first), "the table already has a WATERMARK");
    ast::Name column = reader.TakeName("a column name");
    if (reader.At(".")) reader.Refuse(column.span, "a WATERMARK for a nested field");
    reader.Expect("AS");
    elements.watermark = {std::move(column), SkipExpression(reader)};
  } else if (AcceptPrimaryKey(reader, elements)) {
    elements.primary_key = ParseColumnNames(reader);
    reader.Accept("NOT ENFORCED");
  } else {
    ParseColumn(reader, elements);
  }
}

// After the opening parenthesis.
void ParseElements(TokenReader& reader, ast::TableElements& elements) {
  do {
    ParseElement(reader, elements);
  } while (reader.Accept(","));
  if (!reader.Accept(")")) reader.FailExpecting("\",\" or \")\"");
}

ast::Like ParseLike(TokenReader& reader) {
  ast::Like like{ParseTableName(reader)};
  if (!reader.Accept("(")) return like;
  while (reader.status().ok() && !reader.Accept(")")) {
    const Span first = reader.span();
    const auto strategy =
        TakeKeyword<ast::Like::Strategy>(reader, kLikeStrategies, "INCLUDING, EXCLUDING or OVERWRITING");
    const auto feature = TakeKeyword<ast::Like::Feature>(
        reader, kLikeFeatures, "ALL, CONSTRAINTS, GENERATED, METADATA, OPTIONS, PARTITIONS or WATERMARKS");
    const std::string_view name = kLikeFeatures[static_cast<int>(feature)];
    if (strategy == ast::Like::Strategy::kOverwriting &&
        (name == "ALL" || name == "CONSTRAINTS" || name == "PARTITIONS")) {
      reader.Fail(reader.Since(first), fmt::format("{} can be included or excluded, but not overwritten", name));
    }
    if (!like.strategies.emplace(feature, strategy).second)
      reader.Fail(reader.Since(first), fmt::format("{} is named twice", name));
    reader.Accept(",");
  }
  return like;
}

ast::CreateTable ParseCreateTable(TokenReader& reader, bool temporary) {
  ast::CreateTable table{.temporary = temporary, .if_not_exists = reader.Accept("IF NOT EXISTS")};
  table.name = ParseTableName(reader);
  const Span after_name = reader.span();
  if (reader.Accept("(")) ParseElements(reader, table.elements);
  table.comment = ParseComment(reader);
  if (reader.At("DISTRIBUTED")) reader.Refuse(reader.span(), "DISTRIBUTED BY");
  if (reader.Accept("PARTITIONED")) {
    reader.Expect("BY");
    table.partition_keys = ParseColumnNames(reader);
  }
  if (reader.Accept("WITH")) ParseOptions(reader, table.options);
  if (reader.Accept("LIKE")) {
    table.like = ParseLike(reader);
  } else if (reader.Accept("AS")) {
    if (!table.elements.columns.empty()) reader.Refuse(after_name, "CREATE TABLE ... AS with columns of its own");
    table.query = ParseQuery(reader);
  } else if (table.elements.columns.empty()) {
    reader.Fail(after_name, "expected the table's columns in parentheses");
  }
  return table;
}

void ParseViewQuery(TokenReader& reader, ast::CreateView& view) {
  reader.Expect("AS");
  const Span first = reader.span();
  view.query = ParseQuery(reader);
  view.text = reader.Since(first);
}

ast::CreateView ParseCreateView(TokenReader& reader, bool temporary, bool replace) {
  ast::CreateView view{.temporary = temporary};
  if (replace) view.mode = ast::CreateView::Mode::kOrReplace;
  if (!replace && reader.Accept("IF NOT EXISTS")) view.mode = ast::CreateView::Mode::kIfNotExists;
  view.name = ParseTableName(reader);
  if (reader.At("(")) view.columns = ParseColumnNames(reader);
  view.comment = ParseComment(reader);
  ParseViewQuery(reader, view);
  return view;
}

// After the word FUNCTION.
void RefuseFunction(TokenReader& reader) {
  reader.Accept("IF NOT EXISTS");
  const ast::TableName name = ParseTableName(reader);
  reader.Refuse(name.span, fmt::format("CREATE FUNCTION `{}` (a user-defined function in Java, Scala or Python)",
                                       name.parts.back()));
}

void ParseTableChange(TokenReader& reader, ast::Alter& alter) {
  const Span first = reader.span();
  if (reader.Accept("SET")) {
    ParseOptions(reader, alter.set);
  } else if (reader.Accept("RESET (")) {
    do {
      alter.reset.push_back(reader.TakeString("an option's key in single quotes"));
    } while (reader.Accept(","));
    reader.Expect(")");
  } else if (!reader.At("ADD PARTITION") && !reader.At("ADD IF") && reader.Accept("ADD")) {
    if (!reader.Accept("COLUMN") && reader.At("COLUMNS (")) reader.Take();
    if (reader.Accept("(")) return ParseElements(reader, alter.added);
    ParseElement(reader, alter.added);
    if (reader.At("FIRST") || reader.At("AFTER")) reader.Refuse(reader.span(), "adding a column before others");
  } else {
    constexpr std::pair<std::string_view, std::string_view> kRefused[] = {
        {"ADD", "ADD PARTITION"},         {"MODIFY", "MODIFY"},   {"DROP", "DROP"},
        {"RENAME", "RENAME of a column"}, {"COMPACT", "COMPACT"}, {"PARTITION", "PARTITION"}};
    for (const auto& [word, construct] : kRefused) {
      if (reader.At(word)) reader.Refuse(first, fmt::format("ALTER TABLE ... {}", construct));
    }
    reader.FailExpecting("ADD, SET, RESET or RENAME TO");
  }
}

}  // namespace

ast::TableName ParseObjectName(TokenReader& reader, ObjectKind kind) {
  if (kind >= ObjectKind::kTable) return ParseTableName(reader);
  const Span first = reader.span();
  ast::TableName name{{reader.TakeName(kind == ObjectKind::kCatalog ? "a catalog name" : "a database name").text}};
  if (kind == ObjectKind::kDatabase && reader.Accept("."))
    name.parts.push_back(reader.TakeName("a database name").text);
  name.span = reader.Since(first);
  return name;
}

ast::Statement::Body ParseCreate(TokenReader& reader) {
  const Span first = reader.span();
  const bool replace = reader.Accept("OR REPLACE");
  const bool temporary = reader.Accept("TEMPORARY");
  if (reader.Accept("FUNCTION") || reader.Accept("SYSTEM FUNCTION")) RefuseFunction(reader);
  if (reader.At("MATERIALIZED")) reader.Refuse(reader.span(), "a materialized table");
  const ObjectKind kind = TakeObjectKind(reader, temporary);
  if (kind == ObjectKind::kView) return ParseCreateView(reader, temporary, replace);
  if (replace) reader.Refuse(reader.Since(first), "CREATE OR REPLACE of anything but a view");
  if (kind == ObjectKind::kTable) return ParseCreateTable(reader, temporary);

  ast::CreateDatabase database{.if_not_exists = reader.Accept("IF NOT EXISTS")};
  database.name = ParseObjectName(reader, kind);
  database.comment = ParseComment(reader);
  if (reader.Accept("WITH")) ParseOptions(reader, database.options);
  if (kind == ObjectKind::kDatabase) return database;
  return ast::CreateCatalog{{database.name.parts[0], database.name.span}, database.if_not_exists, database.options};
}

ast::Statement::Body ParseDrop(TokenReader& reader) {
  ast::Drop drop{.temporary = reader.Accept("TEMPORARY")};
  if (reader.Accept("FUNCTION") || reader.Accept("SYSTEM FUNCTION")) {
    if (!reader.Accept("IF EXISTS")) reader.Refuse(reader.span(), "a user-defined function");
    ParseTableName(reader);
    return ast::WithoutEffect{"Aglet has no user-defined functions"};
  }
  drop.kind = TakeObjectKind(reader, drop.temporary);
  drop.if_exists = reader.Accept("IF EXISTS");
  drop.name = ParseObjectName(reader, drop.kind);
  drop.cascade = drop.kind == ObjectKind::kDatabase && !reader.Accept("RESTRICT") && reader.Accept("CASCADE");
  return drop;
}

ast::Statement::Body ParseAlter(TokenReader& reader) {
  for (const std::string_view word : {"CATALOG", "DATABASE", "FUNCTION", "MATERIALIZED"}) {
    if (reader.At(word)) reader.Refuse(reader.span(), fmt::format("ALTER {}", word));
  }
  ast::Alter alter{TakeObjectKind(reader, false)};
  alter.if_exists = reader.Accept("IF EXISTS");
  alter.name = ParseTableName(reader);
  if (reader.Accept("RENAME TO")) {
    alter.new_name = ParseTableName(reader);
  } else if (alter.kind == ObjectKind::kView) {
    ast::CreateView view{.name = alter.name, .mode = ast::CreateView::Mode::kAlter};
    ParseViewQuery(reader, view);
    return view;
  } else {
    ParseTableChange(reader, alter);
  }
  return alter;
}

}  // namespace aglet::sql
