#include "hudi/format/file_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/chance.h"

namespace aglet::hudi {
namespace {

// In Java's tokens the second number is a stage or a parallelism, which is never 0 for a plan.
constexpr std::string_view kTokenBeforeAttempt = "_0-0-";
constexpr size_t kBucketDigits = 8;
constexpr size_t kDateDigits = 8;
constexpr size_t kTimeOfDayDigits = 9;

std::string RandomUuid() {
  const uint64_t high = RandomBits();
  const uint64_t low = RandomBits();
  return fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff, high & 0xfff,
                     0x8000 | low >> 50, low & 0xffff'ffff'ffff);
}

// Splits "<before><separator><after>" at the first separator, leaving <after> in `text`.
std::optional<std::string_view> TakeUntil(std::string_view& text, std::string_view separator) {
  const size_t end = text.find(separator);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view before = text.substr(0, end);
  text.remove_prefix(end + separator.size());
  return before;
}

}  // namespace

std::pair<std::string_view, std::string_view> SplitPath(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {{}, path};
  return {path.substr(0, slash), path.substr(slash + 1)};
}

bool IsDigits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit); }

std::string TimelineFolder(const TableConfig& config) {
  if (!config.has_timeline_v2()) return std::string(kMetaFolder);
  return JoinPath(kMetaFolder, GetProperty(config.properties, kTimelineFolderKey, "timeline"));
}

std::string ArchiveFolder(const TableConfig& config) {
  return JoinPath(TimelineFolder(config), config.has_timeline_v2()
                                              ? GetProperty(config.properties, kHistoryFolderKey, "history")
                                              : GetProperty(config.properties, kArchiveFolderKey, "archived"));
}

std::string HeartbeatPath(std::string_view instant) { return JoinPath(kHeartbeatFolder, instant); }

std::string NewFileId() {
  std::string uuid = RandomUuid();
  while (LooksLikeBucket(uuid)) uuid = RandomUuid();
  return uuid + "-0";
}

std::string NewBucketFileId(int bucket) { return fmt::format("{:08}{}", bucket, RandomUuid().substr(kBucketDigits)); }

std::optional<int> BucketOfFileId(std::string_view file_id) {
  const std::string_view digits = file_id.substr(0, kBucketDigits);
  int bucket = 0;
  if (digits.size() < kBucketDigits || !IsDigits(digits) || !absl::SimpleAtoi(digits, &bucket)) return std::nullopt;
  return bucket;
}

bool LooksLikeBucket(std::string_view file_id) { return file_id.starts_with("0000") && BucketOfFileId(file_id); }

std::string BaseFileName(std::string_view file_id, std::string_view instant, int attempt) {
  return absl::StrCat(file_id, kTokenBeforeAttempt, attempt, "_", instant, ".parquet");
}

std::optional<int> AttemptOf(std::string_view base_file_name) {
  int attempt = 0;
  if (!TakeUntil(base_file_name, kTokenBeforeAttempt)) return std::nullopt;
  return absl::SimpleAtoi(TakeUntil(base_file_name, "_").value_or(""), &attempt) ? std::optional(attempt)
                                                                                 : std::nullopt;
}

LogFile MakeLogFile(std::string_view file_id, std::string_view instant, int version, std::string_view writer) {
  const size_t split = std::min(kDateDigits, writer.size());
  std::string token = absl::StrCat(writer.substr(0, split), "-", writer.substr(split), "-0");
  return {.name = absl::StrCat(".", file_id, "_", instant, ".log.", version, "_", token),
          .file_id = std::string(file_id),
          .instant = std::string(instant),
          .version = version,
          .write_token = std::move(token)};
}

std::optional<BaseFile> ParseBaseFileName(std::string_view name) {
  std::string_view rest = name;
  if (rest.starts_with('.') || !absl::ConsumeSuffix(&rest, ".parquet")) return std::nullopt;
  const auto file_id = TakeUntil(rest, "_");
  if (!file_id || !TakeUntil(rest, "_") || !IsDigits(rest)) return std::nullopt;
  return BaseFile{.name = std::string(name), .file_id = std::string(*file_id), .instant = std::string(rest)};
}

std::optional<LogFile> ParseLogFileName(std::string_view name) {
  std::string_view rest = name;
  if (!absl::ConsumePrefix(&rest, ".")) return std::nullopt;
  const auto file_id = TakeUntil(rest, "_");
  const auto instant = TakeUntil(rest, ".log.");
  if (!file_id || !instant || !IsDigits(*instant)) return std::nullopt;
  LogFile log{.name = std::string(name), .file_id = std::string(*file_id), .instant = std::string(*instant)};
  log.is_cdc = absl::ConsumeSuffix(&rest, ".cdc");
  // The oldest logs have no token.
  const auto version = TakeUntil(rest, "_");
  if (!absl::SimpleAtoi(version.value_or(rest), &log.version)) return std::nullopt;
  if (version) log.write_token = rest;
  if (log.write_token.find_first_not_of("0123456789-") != std::string::npos) return std::nullopt;
  return log;
}

bool LogOrder(const LogFile& left, const LogFile& right) {
  return std::tie(left.instant, left.version, left.write_token) <
         std::tie(right.instant, right.version, right.write_token);
}

std::optional<std::string> WriterOf(const TableConfig& config, const LogFile& log) {
  if (config.has_timeline_v2()) return log.instant;
  if (config.logs_are_shared) return std::nullopt;
  // Java's tokens begin with a task's number, which never has eight digits.
  std::string_view token = log.write_token;
  const auto date = TakeUntil(token, "-");
  const auto time_of_day = TakeUntil(token, "-");
  if (!time_of_day || date->size() != kDateDigits || time_of_day->size() != kTimeOfDayDigits) return std::nullopt;
  return absl::StrCat(*date, *time_of_day);
}

std::optional<std::string> WriterOf(const TableConfig& config, std::string_view file_name) {
  if (const auto base = ParseBaseFileName(file_name)) return base->instant;
  if (const auto log = ParseLogFileName(file_name)) return WriterOf(config, *log);
  return std::nullopt;
}

}  // namespace aglet::hudi
