#include "cli/shell.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <cstdlib>

#include "base/version.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/secrets.h"
#include "sql/sql_text.h"

namespace aglet::cli {
namespace {

std::string HistoryFile() {
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string(home) + "/.aglet_history";
}

// Without comments, which would swallow the lines after them.
std::string OnOneLine(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (!absl::StrContains(text, '\n')) return std::string(text);
  std::string line;
  size_t end = 0;
  for (auto token = sql::ScanToken(text, 0); token.kind != sql::TokenKind::kEnd; token = sql::ScanToken(text, end)) {
    if (token.span.begin > end && !line.empty()) line += ' ';
    end = token.span.end;
    line += text.substr(token.span.begin, end - token.span.begin);
  }
  return line;
}

std::string WithoutSecrets(std::string_view line) {
  const sql::Script script(line);
  const auto statements = sql::Parse(script);
  if (!statements.ok()) return sql::MaskedExcerpt(line, 0, line.size());
  std::string masked;
  for (const sql::ast::Statement& statement : *statements) {
    if (!masked.empty()) masked += ' ';
    const auto* set = std::get_if<sql::ast::Set>(&statement.body);  // its value may be bare
    masked +=
        set ? "SET " + sql::QuoteString(set->key) + " = " + sql::QuoteString(sql::MaskOption(set->key, set->value))
            : sql::MaskAssignments(script.TextOf(statement.span));
    masked += ';';
  }
  return masked;
}

bool NeedsNoSemicolon(std::string_view text) {
  return std::ranges::any_of(std::array{"help", "quit", "exit"}, [&](std::string_view word) {
    return absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(text), word);
  });
}

}  // namespace

Shell::Shell(Console& console, Session& session, ResultHandler& results)
    : console_(console),
      session_(session),
      results_(results),
      editor_(console, HistoryFile(), [this](std::string_view line, size_t cursor) {
        return session_.Complete(typed_ + std::string(line), typed_.size() + cursor);
      }) {}

void Shell::Run() {
  console_.Message(LogLevel::kInfo,
                   "Aglet " AGLET_VERSION ". Statements end with a semicolon. HELP lists them, and QUIT leaves.");
  for (std::string line; !session_.stopped() && !session_.quit();) {
    const LineEditor::Outcome outcome = editor_.Read(typed_.empty() ? "aglet> " : "     > ", line);
    if (outcome == LineEditor::Outcome::kEnd && typed_.empty()) return;
    if (outcome != LineEditor::Outcome::kLine) {
      typed_.clear();
      continue;
    }
    typed_ += line;
    if (sql::ScanToken(typed_, 0).kind == sql::TokenKind::kEnd) typed_.clear();
    if (sql::EndsStatement(typed_) || NeedsNoSemicolon(typed_)) Execute();
  }
}

void Shell::Execute() {
  const std::string text = std::exchange(typed_, {});
  const std::string entry = OnOneLine(text);
  editor_.Remember(entry, WithoutSecrets(entry));
  executing_ = true;
  const Status status = session_.Execute(text, results_);
  executing_ = false;
  if (!status.ok()) console_.Message(status.IsCancelled() ? LogLevel::kInfo : LogLevel::kError, status.message());
}

void Shell::Interrupt() {
  if (executing_) {
    console_.AfterEcho();
    session_.Interrupt();
  } else {
    editor_.Interrupt();
  }
}

}  // namespace aglet::cli
