#include "client/check.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/differences.h"
#include "client/rehearsal.h"
#include "client/task_check.h"
#include "connectors/registry.h"
#include "sql/lexer.h"
#include "sql/parser.h"
#include "sql/table_binder.h"

namespace aglet {
namespace {

namespace ast = sql::ast;
using Level = Finding::Level;
using sql::Span;

constexpr size_t kMostSyntaxErrors = 200;

// Where a statement has this name, or this string.
std::optional<Span> FindToken(const sql::Script& script, Span statement, std::string_view text, bool string) {
  using sql::TokenKind;
  for (auto token = sql::ScanToken(script.text(), statement.begin);
       token.kind != TokenKind::kEnd && token.span.end <= statement.end;
       token = sql::ScanToken(script.text(), token.span.end)) {
    const std::string_view spelling = script.TextOf(token.span);
    if (token.kind == (string ? TokenKind::kString : TokenKind::kQuotedName) ? sql::Unquote(spelling) == text
                                                                             : !string && spelling == text)
      return token.span;
  }
  return std::nullopt;
}

Options Without(const Options& options, std::string_view key) {
  Options rest;
  for (const auto& [name, value] : options.entries()) {
    if (name != key) rest.Set(name, value);
  }
  return rest;
}

// The option that a connector's message is about: the first that it quotes.
std::optional<std::string> BlamedOption(const Status& status, const Options& options) {
  std::map<size_t, std::string> quoted;
  for (const auto& [key, value] : options.entries()) quoted.emplace(status.message().find("'" + key + "'"), key);
  quoted.erase(std::string::npos);
  return quoted.empty() ? std::nullopt : std::optional(quoted.begin()->second);
}

// The findings of one script.
class ScriptCheck {
 public:
  explicit ScriptCheck(const sql::Script& script) : script_(script) {}

  std::vector<Finding> Run(Rehearsal& rehearsal) && {
    const sql::ParsedScript parsed = sql::ParseLeniently(script_, kMostSyntaxErrors);
    for (const auto& [span, status] : parsed.failures) Refuse(span, status);
    if (parsed.failures.size() >= kMostSyntaxErrors)
      Add(parsed.failures.back().span, Level::kRefused, "there are too many errors to go on");
    for (const ast::Statement& statement : parsed.statements) {
      if (std::holds_alternative<ast::Quit>(statement.body)) break;
      if (const auto* set = std::get_if<ast::StatementSet>(&statement.body)) {
        for (const auto& [insert, span] : set->members) Play(rehearsal, {insert, span});
      } else if (const auto* create = std::get_if<ast::CreateCatalog>(&statement.body)) {
        const Options options = WithStandIns(create->options, statement.span);
        Play(rehearsal, {ast::CreateCatalog{create->name, create->if_not_exists, options}, statement.span});
      } else {
        Play(rehearsal, statement);
      }
      for (const Remark& remark : differences_.Of(statement, rehearsal.environment()))
        Add(statement.span, remark.level, remark.message);
    }
    CheckTablesNotReached();
    return {findings_.begin(), findings_.end()};
  }

  Status OnTask(const Task& task) {
    const auto check_source = [&](ScanRequest request) -> Result<SourceTraits> {
      SourceTraits traits;  // if the source is refused: endless, and only inserts
      CheckTable(request.table, task.span, Level::kRefused, [&](const TableDefinition& table) {
        request.table = table;
        return CheckSource(request).Value(&traits);
      });
      return traits;
    };
    const auto check_sink = [&](WriteRequest request) {
      CheckTable(request.table, task.span, Level::kRefused, [&](const TableDefinition& table) {
        request.table = table;
        return CheckSink(request);
      });
      return Status::OK();
    };
    ARROW_ASSIGN_OR_RAISE(const TaskShape shape, CheckTask(script_, task, check_source, check_sink));
    for (const Remark& remark : differences_.Of(task, shape)) Add(task.span, remark.level, remark.message);
    return Status::OK();
  }

 private:
  struct Declared {
    TableDefinition table;
    Span statement;
    bool reached = false;  // by a task
  };

  void Add(Span span, Level level, std::string_view message) {
    const int line = script_.LineOf(span);
    findings_.insert({line, level, fmt::format("line {}: {}", line, message)});
  }

  void Refuse(Span statement, const Status& status) {
    failed_.push_back(statement);
    const std::string& message = status.message();
    std::string_view rest = message;
    int line = 0;
    if (const auto cause = std::ranges::find_if(uncreated_, [&](const auto& it) { return Misses(message, it.first); });
        cause != uncreated_.end()) {
      Add(statement, Level::kWarning,
          fmt::format("not checked further, because it needs `{}` from line {}", cause->first, cause->second));
    } else if (absl::ConsumePrefix(&rest, "line ") &&
               absl::SimpleAtoi(rest.substr(0, rest.find_first_of(",:")), &line)) {
      findings_.insert({line, Level::kRefused, message});
    } else {
      Add(statement, Level::kRefused, message);
    }
    if (const auto name = sql::NameCreatedAt(script_, statement)) uncreated_.emplace(*name, script_.LineOf(statement));
  }

  static bool Misses(std::string_view message, const std::string& name) {
    for (const char* noun : {"table", "catalog", "database"}) {
      if (absl::StrContains(message, fmt::format("there is no {} `{}`", noun, name))) return true;
    }
    const std::string_view headline = message.substr(0, message.find_first_of(";\n"));
    return absl::EndsWithIgnoreCase(headline, "there is no function " + name);
  }

  // Secrets are often missing where scripts are checked.
  Options WithStandIns(const Options& options, Span statement) {
    Options complete = options;
    for (const auto& [key, value] : options.entries()) {
      const Status expanded = Options{{key, value}}.ExpandReferences().status();
      if (expanded.ok()) continue;
      Add(FindToken(script_, statement, key, true).value_or(statement), Level::kWarning, expanded.message() + " here");
      complete.Set(key, "1");
    }
    return complete;
  }

  void Play(Rehearsal& rehearsal, const ast::Statement& statement) {
    if (const Status status = rehearsal.Play(script_, statement); !status.ok()) Refuse(statement.span, status);
    const auto* create = std::get_if<ast::CreateTable>(&statement.body);
    if (create == nullptr || (!failed_.empty() && failed_.back().begin == statement.span.begin)) return;
    if (const auto bound = sql::BindTable({script_, rehearsal.environment().catalogs}, create->name); bound.ok()) {
      declared_.push_back({bound->definition, statement.span, create->query.has_value()});
    }
  }

  // A connector stops at its first complaint, so it is asked again without the option that it complained of.
  void CheckTable(TableDefinition table, Span user, Level level,
                  const std::function<Status(const TableDefinition&)>& check) {
    const auto declared = std::ranges::find_if(declared_.rbegin(), declared_.rend(), [&](const Declared& it) {
      return it.table.name == table.name && it.table.columns == table.columns &&
             it.table.options.Find("connector") == table.options.Find("connector");
    });
    const Span home = declared == declared_.rend() ? user : declared->statement;
    if (declared != declared_.rend()) declared->reached = true;
    const std::string prefix = "table `" + table.name + "`: ";
    const auto report = [&](const std::string& key, Level how, std::string_view message) {
      const auto in_hint = FindToken(script_, user, key, true);
      absl::ConsumePrefix(&message, prefix);
      Add(in_hint ? *in_hint : FindToken(script_, home, key, true).value_or(home), how, prefix + std::string(message));
    };

    table.options = WithStandIns(table.options, home);
    std::string dropped;
    for (Status status = check(table); !status.ok(); status = check(table)) {
      if (absl::StrContains(status.message(), "'" + dropped + "' is required")) break;
      const auto key = BlamedOption(status, table.options);
      report(key.value_or(absl::StrContains(status.message(), "connector") ? "connector" : ""), level,
             status.message());
      if (!key || key == "connector") break;
      dropped = *key;
      table.options = Without(table.options, dropped);
    }
    for (const OptionRemark& remark : RemarkOnOptions(table))
      report(remark.key, remark.suspect ? Level::kWarning : Level::kDiffers, remark.message);
  }

  // Their faults matter only to the statements that use them, and those have failed for other reasons, if there are
  // any.
  void CheckTablesNotReached() {
    for (const Declared& declared : std::vector(declared_)) {
      const bool used = std::ranges::any_of(failed_, [&](Span statement) {
        return FindToken(script_, statement, declared.table.name, false).has_value();
      });
      if (declared.reached || (!used && !declared.table.options.Find("connector"))) continue;
      CheckTable(declared.table, declared.statement, used ? Level::kRefused : Level::kWarning, CheckDeclaration);
    }
  }

  const sql::Script& script_;
  Differences differences_;
  std::set<Finding> findings_;
  std::vector<Span> failed_;              // statements
  std::map<std::string, int> uncreated_;  // the names that those would have given, with their lines
  std::vector<Declared> declared_;
};

}  // namespace

class Checker::State {
 public:
  explicit State(const Environment& environment)
      : rehearsal_(environment, [this](const sql::Script&, const Task& task) { return current_->OnTask(task); }) {}

  std::vector<Finding> Check(const sql::Script& script) { return std::move(current_.emplace(script)).Run(rehearsal_); }

 private:
  std::optional<ScriptCheck> current_;
  Rehearsal rehearsal_;
};

Result<Checker> Checker::Make(const Options& default_keys) {
  Environment environment{.default_keys = default_keys};
  ARROW_RETURN_NOT_OK(environment.Apply(default_keys));
  return Checker(std::make_unique<State>(environment));
}

Checker::Checker(std::unique_ptr<State> state) : state_(std::move(state)) {}
Checker::Checker(Checker&&) noexcept = default;
Checker::~Checker() = default;

std::vector<Finding> Checker::Check(std::string_view script) { return state_->Check(sql::Script(script)); }

}  // namespace aglet
