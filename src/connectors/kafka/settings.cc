#include "connectors/kafka/settings.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>

#include "base/java_regex.h"
#include "base/known_options.h"
#include "base/split_list.h"
#include "connectors/kafka/declared_options.h"

namespace aglet::kafka {
namespace {

constexpr size_t kLongestTopicName = 249;

Status ReadTopics(const Options& options, Settings& settings) {
  settings.topics = SplitList(options.GetString("topic", ""), ";");
  settings.pattern = options.GetString("topic-pattern", "");
  if (settings.topics.empty() == settings.pattern.empty()) {
    return Status::Invalid("exactly one of the options 'topic' and 'topic-pattern' must be set");
  }
  if (settings.topics.empty()) return Annotate(JavaRegex::Make(settings.pattern).status(), "option 'topic-pattern'");
  const auto is_legal = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; };
  for (const std::string& topic : settings.topics) {
    if (topic.size() <= kLongestTopicName && std::ranges::all_of(topic, is_legal)) continue;
    return Status::Invalid("option 'topic': '", topic, "' is not a topic's name; several are separated by ';'");
  }
  std::ranges::sort(settings.topics);
  settings.topics.erase(std::ranges::unique(settings.topics).begin(), settings.topics.end());
  return Status::OK();
}

Result<std::map<int32_t, int64_t>> ReadOffsets(const Options& options, const std::string& key) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, options.Require(key));
  const auto number_after = [](std::string_view field, std::string_view label, auto& number) {
    field = absl::StripAsciiWhitespace(field);
    return absl::ConsumePrefix(&field, label) && absl::SimpleAtoi(field, &number) && number >= 0;
  };
  std::map<int32_t, int64_t> offsets;
  const std::vector<std::string> items = SplitList(text, ";");
  for (const std::string& item : items) {
    const std::pair<std::string_view, std::string_view> fields = absl::StrSplit(item, absl::MaxSplits(',', 1));
    int32_t partition = 0;
    int64_t offset = 0;
    if (number_after(fields.first, "partition:", partition) && number_after(fields.second, "offset:", offset)) {
      offsets[partition] = offset;
    }
  }
  if (!offsets.empty() && offsets.size() == items.size()) return offsets;
  return Status::Invalid("option '", key, "' must name each partition once, as in ",
                         "'partition:0,offset:42;partition:1,offset:300', but is '", text, "'");
}

// `prefix` is "scan.startup." or "scan.bounded.".
Result<Mark> ReadMark(const Options& options, const std::string& prefix, Mark::Kind kind, const Settings& settings) {
  Mark mark{kind};
  if (kind == Mark::Kind::kTimestamp) {
    ARROW_RETURN_NOT_OK(options.Require(prefix + "timestamp-millis"));
    ARROW_ASSIGN_OR_RAISE(mark.timestamp_ms, options.GetInt(prefix + "timestamp-millis", 0, 0));
  } else if (kind == Mark::Kind::kSpecific) {
    if (settings.topics.size() != 1) return Status::Invalid("option '", prefix, "specific-offsets' needs one 'topic'");
    ARROW_ASSIGN_OR_RAISE(mark.offsets, ReadOffsets(options, prefix + "specific-offsets"));
  } else if (kind == Mark::Kind::kGroup && settings.group.empty()) {
    return Status::Invalid("'", prefix, "mode' is 'group-offsets', which needs 'properties.group.id'",
                           options.Find(prefix + "mode") ? "" : "; to read all there is, set it to 'earliest-offset'");
  }
  return mark;
}

Status ReadMarks(const ScanRequest& request, Settings& settings) {
  using enum Mark::Kind;
  const Options& options = request.table.options;
  ARROW_ASSIGN_OR_RAISE(const int start,
                        options.GetChoice("scan.startup.mode", {"group-offsets", "earliest-offset", "latest-offset",
                                                                "timestamp", "specific-offsets"}));
  const Mark::Kind start_kind = settings.upserts ? kEarliest : static_cast<Mark::Kind>(start);
  ARROW_ASSIGN_OR_RAISE(settings.start, ReadMark(options, "scan.startup.", start_kind, settings));
  ARROW_ASSIGN_OR_RAISE(const int reset,
                        options.GetChoice("properties.auto.offset.reset", {"none", "earliest", "latest"}));
  if (reset > 0) settings.start_without_group_offset = reset == 1 ? kEarliest : kLatest;

  constexpr Mark::Kind kEnds[] = {kLatest, kLatest, kGroup, kTimestamp, kSpecific};
  ARROW_ASSIGN_OR_RAISE(
      const int end, options.GetChoice("scan.bounded.mode", {"unbounded", "latest-offset", "group-offsets", "timestamp",
                                                             "specific-offsets"}));
  if (end == 0 && !request.batch_mode) return Status::OK();
  ARROW_ASSIGN_OR_RAISE(settings.end, ReadMark(options, "scan.bounded.", kEnds[end], settings));
  return Status::OK();
}

Status ReadKey(const TableDefinition& table, Settings& settings) {
  const Options& options = table.options;
  if (settings.upserts && table.primary_key.empty()) return Status::Invalid("upsert-kafka needs a PRIMARY KEY");
  const std::vector<std::string> names =
      settings.upserts ? table.primary_key : SplitList(options.GetString("key.fields", ""), ";");
  if (names.empty())
    return options.Find("key.format") ? Status::Invalid("'key.format' needs 'key.fields'") : Status::OK();

  PartSettings& key = settings.key.emplace();
  ARROW_ASSIGN_OR_RAISE(key.format, options.Require("key.format"));
  key.option_prefix = "key." + key.format + ".";
  key.name_prefix = options.GetString("key.fields-prefix", "");
  for (const std::string& name : names) {
    const std::optional<int> column = FindColumn(table.columns, name);
    if (!column) return Status::Invalid("the key field `", name, "` is not one of the table's stored columns");
    if (!name.starts_with(key.name_prefix)) {
      return Status::Invalid("the key field `", name, "` lacks the 'key.fields-prefix', ", key.name_prefix);
    }
    key.columns.push_back(*column);
  }
  return Status::OK();
}

Status ReadValue(const TableDefinition& table, Settings& settings) {
  const Options& options = table.options;
  const bool is_short = options.Find("format").has_value();
  if (is_short && options.Find("value.format")) return Status::Invalid("set either 'format' or 'value.format'");
  PartSettings& value = settings.value;
  value.format = ValueFormatOf(table);
  if (value.format.empty()) return options.Require(settings.upserts ? "value.format" : "format").status();
  value.option_prefix = (is_short ? "" : "value.") + value.format + ".";

  ARROW_ASSIGN_OR_RAISE(const int except_key, options.GetChoice("value.fields-include", {"ALL", "EXCEPT_KEY"}));
  if (except_key == 0 && !options.GetString("key.fields-prefix", "").empty()) {
    return Status::Invalid("'key.fields-prefix' needs 'value.fields-include' = 'EXCEPT_KEY'");
  }
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    if (except_key == 1 && settings.key && std::ranges::count(settings.key->columns, column) > 0) continue;
    value.columns.push_back(column);
  }
  return Status::OK();
}

}  // namespace

std::string ValueFormatOf(const TableDefinition& table) {
  return table.options.GetString("value.format", table.options.GetString("format", ""));
}

Result<Settings> Settings::From(const ScanRequest& request) {
  const Options& options = request.table.options;
  Settings settings;
  settings.upserts = options.Find("connector") == "upsert-kafka";
  ARROW_RETURN_NOT_OK(ReadKey(request.table, settings));
  ARROW_RETURN_NOT_OK(ReadValue(request.table, settings));

  const auto known = OptionNames(settings.upserts ? DeclaredOptions().first(1) : DeclaredOptions());
  const std::string& of_value = settings.value.option_prefix;
  const std::string& of_key = settings.key ? settings.key->option_prefix : of_value;
  ARROW_RETURN_NOT_OK(RejectUnknownOptions(options, known, {of_value, of_key, "aglet." + of_value, "aglet." + of_key}));

  settings.group = options.GetString("properties.group.id", "");
  ARROW_RETURN_NOT_OK(ReadTopics(options, settings));
  ARROW_RETURN_NOT_OK(ReadMarks(request, settings));
  ARROW_ASSIGN_OR_RAISE(settings.discovery_interval,
                        options.GetDuration("scan.topic-partition-discovery.interval", std::chrono::seconds(10)));
  ARROW_ASSIGN_OR_RAISE(settings.stall_timeout, options.GetDuration("aglet.stall-timeout", std::chrono::minutes(10)));
  ARROW_ASSIGN_OR_RAISE(settings.skip_lost, options.GetBool(kSkipLostOption, false));
  return settings;
}

}  // namespace aglet::kafka
