#pragma once

#include <optional>
#include <string>

#include "pipeline/draft.h"

namespace aglet::cli {

struct InitArguments {
  pipeline::DraftRequest request;
  std::string host = "127.0.0.1";
  int port = 3306;
  std::string user;
  std::optional<std::string> password_file;  // without it, the password is in MYSQL_PASSWORD
};

// Returns the exit status.
int PrintDraft(const InitArguments& arguments);

}  // namespace aglet::cli
