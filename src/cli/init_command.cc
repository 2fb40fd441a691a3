#include "cli/init_command.h"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "cli/console.h"

namespace aglet::cli {
namespace {

Result<std::string> PasswordReference(const InitArguments& arguments) {
  if (const auto& file = arguments.password_file) {
    return fmt::format("${{file:{}}}", std::filesystem::absolute(*file).string());
  }
  if (std::getenv("MYSQL_PASSWORD") != nullptr) return "${env:MYSQL_PASSWORD}";
  return Status::Invalid("set MYSQL_PASSWORD, even if to nothing, or give --password-file");
}

Status Run(const InitArguments& arguments, Console& console) {
  pipeline::DraftRequest request = arguments.request;
  request.options.Set("hostname", arguments.host);
  request.options.Set("port", std::to_string(arguments.port));
  request.options.Set("username", arguments.user);
  if (!request.options.Find("password")) {
    ARROW_ASSIGN_OR_RAISE(std::string reference, PasswordReference(arguments));
    request.options.Set("password", std::move(reference));
  }
  ARROW_ASSIGN_OR_RAISE(const std::string job, pipeline::DraftJob(request));
  return console.Output(job);
}

}  // namespace

int PrintDraft(const InitArguments& arguments) {
  Console console;
  return console.Conclude(Run(arguments, console));
}

}  // namespace aglet::cli
