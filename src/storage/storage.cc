#include "storage/storage.h"

#include <absl/strings/str_cat.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <mutex>

#include "base/log.h"
#include "base/parallel.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs_storage.h"
#include "storage/local_storage.h"
#include "storage/location.h"
#include "storage/object_storage.h"

namespace aglet {
namespace {

constexpr int kRequestThreads = 16;

// Flink would put the path on Hadoop's default file system. Here a file that happens to be on the machine must not
// move a table, so only the script can ask for that.
Result<Location> PlaceBarePath(Location location, const Options& options) {
  if (!location.path.starts_with('/')) return location;
  const auto given = HadoopOptions(options).Find("fs.defaultFS");
  const std::string default_fs =
      given ? *given : LoadHadoopConfig(options).ValueOr(Options()).GetString("fs.defaultFS", "");
  ARROW_ASSIGN_OR_RAISE(Location root, given ? Annotate(Location::Parse(default_fs), "'fs.defaultFS'")
                                             : Location::Parse(default_fs).ValueOr(Location()));
  if (root.scheme.empty() || root.scheme == "file") return location;
  if (given) return Location::Parse(absl::StrCat(root.scheme, "://", root.authority, location.path));
  static std::once_flag noticed;
  std::call_once(noticed, [&] {
    Log(LogLevel::kNotice, absl::StrCat(location.path, " is a local path, though Hadoop's default file system is ",
                                        root.Uri(), "; begin it with that, or with file:// to say so"));
  });
  return location;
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

int Storage::Threads(int local_threads) const {
  return traits().remote ? std::max(local_threads, kRequestThreads) : local_threads;
}

Status Storage::Together(std::initializer_list<std::function<Status()>> steps) const {
  std::vector<Status> outcomes(steps.size());
  std::ignore = ParallelFor(Threads(), steps.size(), [&](size_t i) { return outcomes[i] = steps.begin()[i](); });
  const auto failed = std::ranges::find_if_not(outcomes, &Status::ok);
  return failed == outcomes.end() ? Status::OK() : *failed;
}

Result<std::shared_ptr<Storage>> OpenStorage(std::string_view text, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(Location location, Location::Parse(text));
  if (location.scheme.empty()) {
    ARROW_ASSIGN_OR_RAISE(location, PlaceBarePath(std::move(location), options));
  }
  const std::string& scheme = location.scheme;
  if (scheme.empty() || scheme == "file") return OpenLocalStorage(location.path);
  if (scheme == "hdfs") return OpenHdfsStorage(location, options);
  if (scheme == "s3" || scheme == "s3a" || scheme == "oss") return OpenObjectStorage(location, options);
  return Status::NotImplemented("the storage scheme '", scheme,
                                "' is not supported; use a local path, or hdfs://, s3://, s3a:// or oss://");
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return absl::StrCat(folder, folder.empty() || name.empty() ? "" : "/", name);
}

}  // namespace aglet
