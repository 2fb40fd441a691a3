#include "cli/verify_report.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/quantity_text.h"
#include "cli/escape_controls.h"
#include "cli/json_line.h"

namespace aglet::cli {
namespace {

using Json = nlohmann::ordered_json;
using verify::Difference;

std::string Describe(const Difference& difference) {
  const std::string key = "key " + difference.key;
  const bool is_partitioned = !difference.partitions.empty() && !difference.partitions[0].empty();
  const std::string where = is_partitioned ? ", in " + absl::StrJoin(difference.partitions, " and ") : "";
  switch (difference.kind) {
    case Difference::Kind::kMissing: return key + " is only in the source";
    case Difference::Kind::kExtra: return key + " is only in the table" + where;
    case Difference::Kind::kDoubled: return fmt::format("{} has {} rows{}", key, difference.partitions.size(), where);
    default:
      return key + ": " + absl::StrJoin(difference.columns, "; ", [](std::string* out, const Difference::Column& it) {
               *out += fmt::format("{} is {} in the table, {} in the source", it.name, it.in_table, it.in_source);
             });
  }
}

// Each has a kind and a message.
std::vector<Json> Findings(const verify::Report& report) {
  std::vector<Json> lines;
  const auto add = [&](std::string_view kind, const std::vector<std::string>& messages) {
    for (const std::string& message : messages) lines.push_back({{"kind", kind}, {"message", message}});
  };
  if (report.invariants) {
    for (const auto& [kind, found] : report.invariants->violations) add(ViolationName(kind), found.listed);
  }
  for (const Difference& difference : report.comparison ? report.comparison->listed : std::vector<Difference>()) {
    add(Difference::kNames[static_cast<int>(difference.kind)], {Describe(difference)});
    Json& line = lines.back();
    line.update({{"key", difference.key}, {"partitions", difference.partitions}});
    for (const Difference::Column& column : difference.columns) {
      line["columns"].push_back({{"name", column.name}, {"table", column.in_table}, {"source", column.in_source}});
    }
  }
  if (report.invariants) add("note", report.invariants->notes);
  add("note", report.notes);
  return lines;
}

Json Counts(const verify::Report& report) {
  Json counts = Json::object();
  if (report.invariants) {
    for (const auto& [kind, found] : report.invariants->violations) counts[ViolationName(kind)] = found.count;
  }
  for (size_t kind = 0; report.comparison && kind < Difference::kNames.size(); ++kind) {
    if (report.comparison->counts[kind] > 0) counts[Difference::kNames[kind]] = report.comparison->counts[kind];
  }
  return counts;
}

std::string_view Verdict(const verify::Report& report) {
  return report.unsound() ? "unsound" : report.failure.ok() ? "sound" : "unchecked";
}

}  // namespace

std::string ReportAsText(const verify::Report& report) {
  std::string text;
  for (const Json& line : Findings(report)) {
    text += fmt::format("[{}] {}\n", absl::AsciiStrToUpper(line["kind"].get<std::string>()),
                        EscapeControls(line["message"].get<std::string>()));
  }
  if (!report.invariants || Verdict(report) == "unchecked") return text;
  text += fmt::format("Checked {} in {}", CountText(report.invariants->rows, "row"),
                      CountText(report.invariants->files, "file"));
  if (report.comparison)
    text += fmt::format(" against the source's {}", CountText(report.comparison->source_rows, "row"));
  const Json counts = Counts(report);
  std::string_view separator = ": ";
  for (const auto& [kind, count] : counts.items()) {
    text += fmt::format("{}{} {}", std::exchange(separator, ", "), count.get<int64_t>(), kind);
  }
  if (report.comparison && report.comparison->repaired && report.comparison->differing() > 0) {
    text += ". Repaired " + CountText(report.comparison->differing(), "key");
  }
  return text + fmt::format(". The table is {}.\n", Verdict(report));
}

std::string ReportAsJson(const verify::Report& report) {
  std::vector<Json> lines = Findings(report);
  Json& summary =
      lines.emplace_back(Json{{"kind", "summary"}, {"verdict", Verdict(report)}, {"counts", Counts(report)}});
  if (report.invariants) summary.update({{"rows", report.invariants->rows}, {"files", report.invariants->files}});
  if (const auto& comparison = report.comparison) {
    summary.update(
        {{"source_rows", comparison->source_rows}, {"repaired", comparison->repaired ? comparison->differing() : 0}});
  }
  if (!report.failure.ok()) summary["error"] = report.failure.message();
  std::string text;
  for (const Json& line : lines) text += JsonLine(line);
  return text;
}

}  // namespace aglet::cli
