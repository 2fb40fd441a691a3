#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/ast.h"
#include "sql/script.h"

namespace aglet::sql {

constexpr size_t kMaxScriptBytes = size_t{64} << 20;
constexpr size_t kMaxColumns = 10'000;

// Every statement of the script, or its first error. Flink SQL that Aglet does not run is NotImplemented.
Result<std::vector<ast::Statement>> Parse(const Script& script);

struct ParsedScript {
  struct Failure {
    Span span;  // of the statement
    Status status;
  };

  std::vector<ast::Statement> statements;
  std::vector<Failure> failures;
};

// Goes on at the next statement after an error, until it has met `max_failures`.
ParsedScript ParseLeniently(const Script& script, size_t max_failures);

// Whether a person who has typed `text` is done: it ends with a semicolon, outside quotes, comments and statement sets.
bool EndsStatement(std::string_view text);

// The last part of the name that a CREATE at `statement` gives, even if the rest of it is not understood.
std::optional<std::string> NameCreatedAt(const Script& script, Span statement);

}  // namespace aglet::sql
