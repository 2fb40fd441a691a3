#include "connectors/mysql/schema/policy.h"

#include <memory>
#include <string_view>
#include <utility>

namespace aglet::mysql {
namespace {

constexpr std::string_view kCopiedPrefix = "schema-policy.copied.";
constexpr std::string_view kRestarts = "schema-policy.restarts";
constexpr std::string_view kMayResume = "schema-policy.may-resume";
constexpr std::string_view kPlannedFor = "schema-policy.planned-for";
constexpr std::string_view kPartial = "schema-policy.partial";

struct StopDetail final : arrow::StatusDetail {
  explicit StopDetail(SchemaStop why) : reason(why) {}
  const char* type_id() const override { return "aglet::mysql::SchemaStop"; }
  std::string ToString() const override { return "schema change"; }

  SchemaStop reason;
};

}  // namespace

SchemaPolicy SchemaPolicy::From(const TableDefinition& table) {
  const Options& options = table.inherited;
  SchemaPolicy policy{.restarts = options.Find(kRestarts).has_value(),
                      .may_resume = options.Find(kMayResume).has_value(),
                      .pipeline = options.Find(kPlannedFor).has_value(),
                      .planned_for = options.GetString(kPlannedFor, ""),
                      .partial = options.Find(kPartial).has_value()};
  for (const auto& [key, value] : options.entries()) {
    if (key.starts_with(kCopiedPrefix)) policy.copied.push_back(key.substr(kCopiedPrefix.size()));
  }
  return policy;
}

void SchemaPolicy::AttachTo(TableDefinition& table) const {
  Options& options = table.inherited;
  for (const std::string& name : copied) options.Set(std::string(kCopiedPrefix) + name, "");
  if (restarts) options.Set(std::string(kRestarts), "");
  if (may_resume) options.Set(std::string(kMayResume), "");
  if (pipeline) options.Set(std::string(kPlannedFor), planned_for);
  if (partial) options.Set(std::string(kPartial), "");
}

Status StopFor(SchemaStop reason, std::string message) {
  return {arrow::StatusCode::Invalid, std::move(message), std::make_shared<StopDetail>(reason)};
}

std::optional<SchemaStop> StopReason(const Status& status) {
  const auto* detail = dynamic_cast<const StopDetail*>(status.detail().get());
  return detail == nullptr ? std::nullopt : std::optional(detail->reason);
}

}  // namespace aglet::mysql
