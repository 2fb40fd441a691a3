// One JSON object a line: {"time", "table", "place", "cause", and "content" or "content_base64"}.
#include "connectors/formats/rejects.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <nlohmann/json.hpp>
#include <system_error>
#include <utility>

#include "base/log.h"
#include "base/quantity_text.h"
#include "connectors/formats/text_values.h"
#include "connectors/formats/utf8.h"

namespace aglet::formats {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxPendingBytes = size_t{1} << 20;
constexpr size_t kMaxNameBytes = 200;
constexpr std::chrono::seconds kReportInterval{10};

// Empty if there is no home.
fs::path DefaultPath(std::string name) {
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  const bool has_state = state != nullptr && *state == '/';
  if (!has_state && (home == nullptr || *home == '\0')) return {};
  for (char& letter : name) {
    if (letter == '/' || absl::ascii_iscntrl(letter)) letter = '_';
  }
  return (has_state ? fs::path(state) : fs::path(home) / ".local/state") / "aglet/rejects" /
         (name.substr(0, kMaxNameBytes) + ".jsonl");
}

class RejectsFile final : public Rejects {
 public:
  RejectsFile(std::string table, fs::path path) : table_(std::move(table)), path_(std::move(path)) {}
  ~RejectsFile() override {
    Report();
    if (file_ >= 0) close(file_);
  }

  Status Add(std::string_view place, std::string_view content, const Status& cause) override {
    nlohmann::ordered_json record = {{"time", absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone())},
                                     {"table", table_},
                                     {"place", place},
                                     {"cause", cause.message()}};
    if (IsUtf8(content)) {
      record["content"] = content;
    } else {
      record["content_base64"] = absl::Base64Escape(content);
    }
    const std::string line = record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const std::scoped_lock lock(mutex_);
    if (file_ < 0) {
      ARROW_RETURN_NOT_OK(Create());
      Log(LogLevel::kWarning, fmt::format("table `{}`: {}: {}", table_, place, cause.message()));
    }
    (pending_ += line) += '\n';
    unsynced_ = true;
    ++count_;
    return pending_.size() > kMaxPendingBytes ? Write() : Status::OK();
  }

  Status Sync() override {
    if (!unsynced_) return Status::OK();
    const std::scoped_lock lock(mutex_);
    ARROW_RETURN_NOT_OK(Write());
    if (fdatasync(file_) != 0 && errno != EINVAL) return Failure();  // a pipe or device cannot be synced
    unsynced_ = false;
    if (std::chrono::steady_clock::now() >= next_report_) Report();
    return Status::OK();
  }

  int64_t count() const override { return count_; }

 private:
  void Report() {
    if (std::exchange(reported_, count_.load()) == count_) return;
    next_report_ = std::chrono::steady_clock::now() + kReportInterval;
    Log(LogLevel::kWarning, fmt::format("table `{}`: rejected {}, kept in {}", table_,
                                        CountText(count_, "unreadable record"), path_.string()));
  }

  Status Failure() const {
    return Status::IOError("cannot write the rejects file ", path_.string(), ": ",
                           std::generic_category().message(errno), "; option '", kPathOption, "' chooses another");
  }

  Status MakeFolder(const fs::path& folder) const {
    if (access(folder.c_str(), F_OK) == 0 || !folder.has_relative_path()) return Status::OK();
    ARROW_RETURN_NOT_OK(MakeFolder(folder.parent_path()));
    return mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST ? SyncName(folder) : Failure();
  }

  Status SyncName(const fs::path& path) const {
    const int folder = open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Status status = folder >= 0 && (fsync(folder) == 0 || errno == EINVAL) ? Status::OK() : Failure();
    if (folder >= 0) close(folder);
    return status;
  }

  Status Create() {
    if (path_.empty())
      return Status::Invalid("HOME is not set, so option '", kPathOption, "' must name a rejects file");
    ARROW_RETURN_NOT_OK(MakeFolder(path_.parent_path()));
    file_ = open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file_ >= 0 ? SyncName(path_) : Failure();
  }

  // Jobs may share the file, and one that was killed may have left half a line.
  Status Write() {
    flock(file_, LOCK_EX);
    char last = '\n';
    if (const off_t size = lseek(file_, 0, SEEK_END); size > 0 && pread(file_, &last, 1, size - 1) == 1 && last != '\n')
      pending_.insert(0, 1, '\n');
    Status status;
    while (!pending_.empty() && status.ok()) {
      const ssize_t written = write(file_, pending_.data(), pending_.size());
      if (written >= 0) pending_.erase(0, written);
      if (written < 0 && errno != EINTR) status = Failure();
    }
    flock(file_, LOCK_UN);
    return status;
  }

  const std::string table_;
  const fs::path path_;
  std::atomic<int64_t> count_ = 0;
  std::atomic<bool> unsynced_ = false;
  std::mutex mutex_;  // guards the rest
  int file_ = -1;
  std::string pending_;
  int64_t reported_ = 0;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace

Result<std::unique_ptr<Rejects>> Rejects::Open(const TableDefinition& table) {
  const std::optional<std::string> path = table.options.Find(kPathOption);
  if (!path) return std::make_unique<RejectsFile>(table.name, DefaultPath(table.name));
  std::error_code error;
  const fs::path absolute = fs::absolute(path->starts_with("file://") ? path->substr(7) : *path, error);
  if (error || absolute.string().find("://") != std::string::npos || fs::is_directory(absolute, error))
    return Status::Invalid("option '", kPathOption, "' must be the path of a file on this machine");
  return std::make_unique<RejectsFile>(table.name, absolute);
}

}  // namespace aglet::formats
