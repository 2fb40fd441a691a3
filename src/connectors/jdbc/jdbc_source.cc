#include "connectors/jdbc/jdbc_source.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "base/lookup.h"
#include "connectors/jdbc/conditions.h"
#include "connectors/jdbc/key_query.h"
#include "connectors/jdbc/settings.h"
#include "connectors/mysql/key_cut.h"
#include "connectors/mysql/load_plan.h"
#include "connectors/mysql/load_reader.h"
#include "connectors/mysql/table.h"

namespace aglet::jdbc {
namespace {

// So few rows are read by one query, for which the server picks the index.
constexpr int64_t kFewRows = 100'000;

class JdbcSource final : public Source, public Lookup {
 public:
  JdbcSource(ScanRequest request, Settings settings) : request_(std::move(request)), settings_(std::move(settings)) {}

  Status Bind(mysql::Connection& connection) {
    ARROW_ASSIGN_OR_RAISE(table_, mysql::BindTable(request_, settings_.mysql, connection));
    filters_ = SafeConditions(table_, request_.filters);
    return Status::OK();
  }

  Status PlanScan(mysql::Connection& connection) {
    std::vector<std::string> conditions = filters_;
    if (!settings_.scan_condition.empty()) conditions.push_back(settings_.scan_condition);
    if (conditions.empty()) return Status::OK();
    table_.condition = absl::StrJoin(conditions, " AND ");
    ARROW_ASSIGN_OR_RAISE(const mysql::QueryCost cost,
                          mysql::Explain(connection, "FROM " + table_.QuotedName() + " WHERE " + table_.condition));
    table_.estimated_rows = cost.rows;
    if (cost.rows < kFewRows) table_.key.clear();
    return Status::OK();
  }

  SourceTraits traits() const override {
    return {.bounded = true, .keyed = table_.declared_key_is_unique, .system_of_record = true};
  }

  Result<std::string> Resume(const Positions& /*stored*/) override { return ""; }
  std::string Position() const override { return ""; }

  Result<std::optional<Stage>> NextStage() override {
    if (plan_) return std::nullopt;
    const int readers = table_.key.empty() ? 1 : request_.runtime.threads;
    const mysql::KeyRange all_keys;
    plan_.emplace(std::span(&all_keys, 1), 0, readers);
    started_ = true;
    Stage stage{.estimated_rows = table_.estimated_rows, .unordered = true};
    for (int i = 0; i < readers; ++i) stage.readers.push_back(mysql::MakeLoadReader(table_, *plan_));
    return stage;
  }

  SourceProgress Progress() const override {
    if (!started_ || table_.estimated_rows == 0) return {};
    const double share = static_cast<double>(plan_->rows()) / static_cast<double>(table_.estimated_rows);
    return {.loaded_fraction = plan_->complete() ? 1.0 : std::min(0.99, share)};
  }

  Policy policy() const override { return settings_.lookup; }

  bool CanFindBy(int column, const SqlType& key_type) const override {
    return IsComparable(table_.columns[table_.outputs[column]], key_type);
  }

  Status Find(std::span<const int> columns, std::span<const SqlType> types, const arrow::RecordBatch& keys,
              const Take& take) override {
    const Status found = Query(columns, types, keys, take);
    if (!found.ok()) connection_.reset();
    return Annotate(found, "table `" + request_.table.name + "`");
  }

 private:
  Status Query(std::span<const int> columns, std::span<const SqlType> types, const arrow::RecordBatch& keys,
               const Take& take) {
    if (!connection_) {
      ARROW_ASSIGN_OR_RAISE(connection_, mysql::Connection::Open(settings_.mysql.endpoint));
    }
    // Once the transaction has used the table, no ALTER TABLE can complete before it ends.
    ARROW_RETURN_NOT_OK(connection_->Query("START TRANSACTION READ ONLY"));
    ARROW_RETURN_NOT_OK(connection_->Query("SELECT 1 FROM " + table_.QuotedName() + " LIMIT 0"));
    ARROW_ASSIGN_OR_RAISE(auto description, connection_->Query("SHOW FULL COLUMNS FROM " + table_.QuotedName()));
    if (description != description_) {
      ARROW_RETURN_NOT_OK(Bind(*connection_));
      for (size_t i = 0; i < columns.size(); ++i) {
        if (CanFindBy(columns[i], types[i])) continue;
        return Status::Invalid("column `", request_.table.columns[request_.columns[columns[i]]].name,
                               "` has changed its type in MySQL; run the script again");
      }
      description_ = std::move(description);
    }
    ARROW_RETURN_NOT_OK(FindByKeys(table_, *connection_, filters_, columns, keys, types, take));
    return connection_->Query("COMMIT").status();
  }

  ScanRequest request_;
  Settings settings_;
  mysql::Table table_;
  std::vector<std::string> filters_;

  std::optional<mysql::LoadPlan> plan_;
  std::atomic<bool> started_ = false;

  std::unique_ptr<mysql::Connection> connection_;  // for lookups
  std::vector<mysql::TextRow> description_;        // of the columns to which table_ is bound
};

}  // namespace

Result<SourceTraits> CheckSource(const ScanRequest& request) {
  ARROW_RETURN_NOT_OK(ParseSettings(request.table.options, request.runtime));
  return SourceTraits{.bounded = true, .keyed = !request.table.primary_key.empty(), .system_of_record = true};
}

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Settings settings, ParseSettings(request.table.options, request.runtime));
  ARROW_ASSIGN_OR_RAISE(const auto connection, mysql::Connection::Open(settings.mysql.endpoint));
  auto source = std::make_unique<JdbcSource>(request, std::move(settings));
  ARROW_RETURN_NOT_OK(source->Bind(*connection));
  ARROW_RETURN_NOT_OK(source->PlanScan(*connection));
  return source;
}

}  // namespace aglet::jdbc
