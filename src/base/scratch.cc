#include "base/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace aglet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "aglet-scratch-";

int TryLock(const fs::path& folder) {
  const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
  close(descriptor);
  return -1;
}

void RemoveAndUnlock(const fs::path& folder, int lock) {
  std::error_code ignored;
  fs::remove_all(folder, ignored);
  close(lock);
}

void RemoveAbandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    // An empty folder may be so new that its owner has yet to lock it.
    if (!entry.path().filename().native().starts_with(kPrefix) || fs::is_empty(entry.path(), ignored)) continue;
    if (const int lock = TryLock(entry.path()); lock >= 0) RemoveAndUnlock(entry.path(), lock);
  }
}

}  // namespace

Result<std::unique_ptr<ScratchFolder>> ScratchFolder::Make() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) return Status::IOError("TMPDIR is not a usable folder: ", error.message());
  RemoveAbandoned(parent);
  std::string path = (parent / kPrefix).string() + "XXXXXX";
  const int lock = mkdtemp(path.data()) == nullptr ? -1 : TryLock(path);
  if (lock < 0) return Status::IOError("cannot make a scratch folder in ", parent.string(), ": ", std::strerror(errno));
  return std::unique_ptr<ScratchFolder>(new ScratchFolder(std::move(path), lock));
}

ScratchFolder::~ScratchFolder() { RemoveAndUnlock(path_, lock_); }

}  // namespace aglet
