#include "storage/storage.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <arrow/io/interfaces.h>

#include <algorithm>

#include "storage/local_storage.h"

namespace aglet {
namespace {

// The scheme of a URI, or empty for a plain path.
std::string_view SchemeOf(std::string_view location) {
  const size_t end = location.find(":/");
  if (end == std::string_view::npos) return {};
  const std::string_view scheme = location.substr(0, end);
  const auto is_scheme_character = [](char c) { return absl::ascii_isalnum(c) || c == '+' || c == '-' || c == '.'; };
  return std::ranges::all_of(scheme, is_scheme_character) ? scheme : std::string_view();
}

}  // namespace

Result<std::string> Storage::Read(std::string_view path) {
  ARROW_ASSIGN_OR_RAISE(const auto file, Open(path));
  ARROW_ASSIGN_OR_RAISE(const int64_t size, Annotate(file->GetSize(), Describe(path)));
  std::string content(size, '\0');
  ARROW_ASSIGN_OR_RAISE(const int64_t read, Annotate(file->Read(size, content.data()), Describe(path)));
  content.resize(read);
  return content;
}

Result<bool> Storage::Exists(std::string_view path) {
  const Status status = Stat(path).status();
  if (status.IsKeyError()) return false;
  ARROW_RETURN_NOT_OK(status);
  return true;
}

std::string Storage::Describe(std::string_view path) const { return JoinPath(location(), path); }

Result<std::shared_ptr<Storage>> OpenStorage(std::string_view location, const Options& /*options*/) {
  const std::string_view scheme = SchemeOf(location);
  if (!scheme.empty() && !absl::EqualsIgnoreCase(scheme, "file")) {
    // The rest of a URI may hold credentials.
    return Status::NotImplemented("the storage scheme '", scheme, "' is not supported; use a local path or file: URI");
  }
  // As in Hadoop, what follows "file:" is a plain path, in which "%" is not special.
  std::string_view path = location;
  if (absl::StartsWithIgnoreCase(path, "file:")) {
    path.remove_prefix(5);
    if (absl::ConsumePrefix(&path, "//")) {
      absl::ConsumePrefix(&path, "localhost");
      if (!path.starts_with('/')) return Status::Invalid("a file: URI cannot name a host; write file:///path");
    }
  }
  return OpenLocalStorage(path);
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return absl::StrCat(folder, folder.empty() || name.empty() ? "" : "/", name);
}

}  // namespace aglet
