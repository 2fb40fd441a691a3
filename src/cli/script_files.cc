#include "cli/script_files.h"

#include <absl/strings/strip.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sql/parser.h"

namespace aglet::cli {
namespace {

Result<ScriptFile> Read(const std::optional<std::string>& path) {
  ScriptFile script{std::string(absl::StripPrefix(path.value_or("standard input"), "file://"))};
  const int descriptor = path ? open(script.name.c_str(), O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
  ssize_t bytes = descriptor < 0 ? -1 : 1;
  // The parser refuses what is longer.
  for (char buffer[1 << 16]; bytes > 0 && script.text.size() <= sql::kMaxScriptBytes;) {
    bytes = read(descriptor, buffer, sizeof buffer);
    if (bytes > 0) script.text.append(buffer, bytes);
  }
  const int error = errno;
  if (descriptor >= 0) close(descriptor);
  if (bytes < 0) return Status::IOError("cannot read ", script.name, ": ", std::generic_category().message(error));
  return script;
}

}  // namespace

Result<std::vector<ScriptFile>> ReadScripts(const ScriptArguments& arguments, bool with_main) {
  std::vector<ScriptFile> scripts;
  for (const std::string& path : arguments.setup_files) {
    ARROW_ASSIGN_OR_RAISE(ScriptFile script, Read(path));
    script.is_setup = true;
    scripts.push_back(std::move(script));
  }
  if (arguments.sql) {
    scripts.push_back({"-e", *arguments.sql});
  } else if (with_main) {
    ARROW_ASSIGN_OR_RAISE(ScriptFile script, Read(arguments.file));
    scripts.push_back(std::move(script));
  }
  return scripts;
}

}  // namespace aglet::cli
