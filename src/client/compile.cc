#include "client/compile.h"

#include <optional>
#include <utility>

#include "client/rehearsal.h"
#include "sql/parser.h"

namespace aglet {

Result<exec::JobSpec> CompileScript(std::string_view text, const Options& keys) {
  const sql::Script script(text);
  ARROW_ASSIGN_OR_RAISE(const auto statements, sql::Parse(script));
  Environment environment;
  ARROW_RETURN_NOT_OK(environment.Apply(keys));
  std::optional<exec::JobSpec> last;
  Rehearsal rehearsal(environment, [&](const sql::Script&, const Task& task) {
    last = task.spec;
    return Status::OK();
  });
  for (const sql::ast::Statement& statement : statements) ARROW_RETURN_NOT_OK(rehearsal.Play(script, statement));
  if (!last) return Status::Invalid("the script has no INSERT or query");
  return *std::move(last);
}

}  // namespace aglet
