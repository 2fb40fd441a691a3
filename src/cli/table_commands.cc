#include "cli/table_commands.h"

#include <absl/strings/str_join.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/pause.h"
#include "cli/console.h"
#include "cli/json_line.h"
#include "cli/outline.h"
#include "cli/signals.h"
#include "client/service_options.h"
#include "client/table_services.h"
#include "client/table_sync.h"
#include "storage/access_options.h"

namespace aglet::cli {
namespace {

struct Arguments {
  TableRequest request;
  std::vector<std::string> access;  // each as key=value
  PlanChoice choice;
  bool service = false;
  int64_t interval_seconds = 600;
  std::string format = "text";
  std::vector<std::string> positions;
  bool source_order = false;
  bool empty = false;
};

// One round of a command. False if there was nothing to do.
using Round = std::function<Result<bool>(const Arguments&, Console&)>;

Status ReadAccessOptions(Arguments& arguments) {
  for (const std::string& setting : arguments.access) {
    const size_t equals = setting.find('=');
    if (equals == std::string::npos) return Status::Invalid("-D takes key=value");
    const std::string key = setting.substr(0, equals);
    if (!IsAccessOption(key)) return Status::Invalid("-D takes options such as hadoop.* and s3.*, not '", key, "'");
    arguments.request.options.Set(key, setting.substr(equals + 1));
  }
  return arguments.request.options.ExpandReferences().Value(&arguments.request.options);
}

Status RunRounds(const Arguments& arguments, const Round& round, Console& console) {
  ARROW_ASSIGN_OR_RAISE(const bool did_work, round(arguments, console));
  if (!did_work && !arguments.service) Log(LogLevel::kInfo, "Nothing to do.");
  // A service that has once run well outlasts passing failures.
  while (arguments.service && Pause(std::chrono::seconds(arguments.interval_seconds), arguments.request.stop)) {
    const Status status = round(arguments, console).status();
    if (!status.IsIOError()) ARROW_RETURN_NOT_OK(status);
    if (!status.ok()) Log(LogLevel::kWarning, status.message());
  }
  return Status::OK();
}

int Run(Arguments& arguments, const Round& round) {
  Console console;
  console.EndStatus();  // there is none to take the place of routine messages
  if (const Status status = ReadAccessOptions(arguments); !status.ok()) return console.Conclude(status);
  StopOnSignal stop;
  arguments.request.stop = stop.token();
  const Status status = RunRounds(arguments, round, console);
  return status.IsCancelled() && arguments.service ? 0 : console.Conclude(status, stop.signal());
}

// Declares one subcommand. Its flags are those of Hudi's own programs, and most stand for an option of the connector.
class Command {
 public:
  Command(CLI::App& parent, const std::string& name, const std::string& about, std::function<int()>& command,
          Round round, const std::string& path_flags = "path,--path")
      : app_(*parent.add_subcommand(name, about)) {
    arguments_->request.options = ServiceDefaults();
    app_.footer("");
    app_.add_option(path_flags, arguments_->request.path, "The table's folder")->required();
    app_.add_option("-D", arguments_->access, "How to reach the table's store, such as s3.endpoint=URL")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    app_.callback([&command, arguments = arguments_, round = std::move(round)] {
      command = [arguments, round] { return Run(*arguments, round); };
    });
  }

  CLI::App& app() { return app_; }
  Arguments& arguments() { return *arguments_; }

  // `fallback` is for a key that ServiceDefaults lacks.
  void Option(const std::string& flag, const std::string& key, const std::string& fallback, const std::string& about) {
    Declare(arguments_->request.options, flag, key, ServiceDefaults().GetString(key, fallback), about);
  }

  void Declare(Options& options, const std::string& flag, const std::string& key, const std::string& fallback,
               const std::string& about) {
    if (!fallback.empty()) options.Set(key, fallback);
    app_.add_option_function<std::string>(
            flag, [&options, key](const std::string& value) { options.Set(key, value); }, about)
        ->type_name("")
        ->default_str(fallback);
  }

  // A flag without a value, which may also be written --flag=false.
  void Switch(const std::string& flag, const std::string& key, const std::string& about) {
    app_.add_flag_function(
        flag,
        [&options = arguments_->request.options, key](int64_t count) {
          options.Set(key, count > 0 ? "true" : "false");
        },
        about);
  }

  void Ignore(std::initializer_list<const char*> flags) {
    for (const char* flag : flags) app_.add_option(flag)->group("");
  }

  void AddHistoryOptions() {
    Option("--clean-policy", "clean.policy", "KEEP_LATEST_COMMITS",
           "Or KEEP_LATEST_FILE_VERSIONS, KEEP_LATEST_BY_HOURS");
    Option("--clean-retain-commits", "clean.retain_commits", "", "Commits that stay readable");
    Option("--clean-retain-file-versions", "clean.retain_file_versions", "5", "Versions kept of each file group");
    Option("--clean-retain-hours", "clean.retain_hours", "24", "Hours that stay readable");
    Option("--min-retention", "aglet.clean.min-retention", "1h", "Keep every file that was current so recently");
    Option("--archive-min-commits", "archive.min_commits", "", "Commits left on the active timeline");
    Option("--archive-max-commits", "archive.max_commits", "", "Archive once there are more");
  }

  void AddRewriteOptions(const std::string& service) {
    PlanChoice& choice = arguments_->choice;
    app_.allow_non_standard_option_names();
    app_.add_flag("--schedule,-sc", choice.schedule, "Make a new plan, besides carrying out the pending ones");
    app_.add_flag("--service", arguments_->service, "Repeat until stopped");
    app_.add_option("--min-" + service + "-interval-seconds", arguments_->interval_seconds, "The pause of --service")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->capture_default_str();
    app_.add_option("--seq", choice.newest_first, "FIFO for the oldest plan first, or LIFO")
        ->transform(
            CLI::CheckedTransformer(std::map<std::string, bool>{{"FIFO", false}, {"LIFO", true}}, CLI::ignore_case)
                .description(""))
        ->type_name("");
    Options& options = arguments_->request.options;
    app_.add_flag_callback(
        "--clean-async-enabled", [&options] { options.Set("clean.async.enabled", "true"); }, "Clean afterwards");
    AddHistoryOptions();
    Option("--codec", "hoodie.parquet.compression.codec", "snappy", "Or gzip, zstd, uncompressed");
    Declare(arguments_->request.settings, "--memory", "aglet.memory", "1gb", "The memory budget");
    Declare(arguments_->request.settings, "--threads", "aglet.threads", "", "Use at most so many cores");
  }

 private:
  CLI::App& app_;
  std::shared_ptr<Arguments> arguments_ = std::make_shared<Arguments>();
};

void AddCompact(CLI::App& app, std::function<int()>& chosen) {
  Command command(app, "compact", "Merge a table's logs into its base files", chosen,
                  [](const Arguments& a, Console&) { return CompactTable(a.request, a.choice); });
  command.AddRewriteOptions("compaction");
  PlanChoice& choice = command.arguments().choice;
  command.app()
      .add_option("--max-num-plans", choice.most_plans, "Carry out at most so many plans")
      ->check(CLI::Range(1, 1'000'000).description(""));
  command.app().add_option("--target-instants", choice.instants, "Carry out only these plans")->delimiter(',');
  command.Option("--compaction-trigger-strategy", "compaction.trigger.strategy", "num_commits",
                 "Or time_elapsed, num_and_time, num_or_time");
  command.Option("--compaction-delta-commits", "compaction.delta_commits", "", "Commits before a plan is due");
  command.Option("--compaction-delta-seconds", "compaction.delta_seconds", "3600", "Seconds before a plan is due");
  command.Option("--compaction-target-io", "compaction.target_io", "512000",
                 "Megabytes that a plan may read and write");
  // The flags that go with a strategy say all that it does.
  command.Ignore({"--plan-select-strategy", "--compaction-tasks", "--compaction-max-memory", "--spillable_map_path"});
}

void AddCluster(CLI::App& app, std::function<int()>& chosen) {
  Command command(app, "cluster", "Rewrite a table's small files into large ones", chosen,
                  [](const Arguments& a, Console&) { return ClusterTable(a.request, a.choice); });
  command.AddRewriteOptions("clustering");
  command.app().add_option("--instant-time", command.arguments().choice.instants, "Carry out only this plan");
  command.Option("--clustering-delta-commits", "clustering.delta_commits", "", "Commits before a plan is due");
  command.Option("--sort-columns", "clustering.plan.strategy.sort.columns", "", "Columns to sort by, with commas");
  command.Option("--small-file-limit", "clustering.plan.strategy.small.file.limit", "600",
                 "Megabytes below which a file is rewritten");
  command.Option("--target-file-max-bytes", "clustering.plan.strategy.target.file.max.bytes", "1073741824",
                 "The size of new files");
  command.Option("--max-num-groups", "clustering.plan.strategy.max.num.groups", "30", "New files in a plan, at most");
  command.app().add_option("--plan-partition-filter-mode")->check(CLI::IsMember({"NONE"}))->group("");
  command.Ignore({"--clustering-tasks", "--target-partitions"});
}

// The flags of run_sync_tool.sh.
void AddSync(CLI::App& app, std::function<int()>& chosen) {
  Command command(
      app, "sync", "Make a table known to Hive and Spark, in a Hive Metastore or DLF", chosen,
      [](const Arguments& a, Console&) { return SyncTable(a.request); }, "path,--base-path,--path");
  command.Option("--database", "hive_sync.db", "default", "It is made if it is missing");
  command.Option("--table", "hive_sync.table", "", "The default is the table's own name");
  command.Option("--metastore-uris", "hive_sync.metastore.uris", "", "thrift://host:9083, in place of hive-site.xml's");
  command.Option("--hive-conf-dir", "hive_sync.conf.dir", "", "The folder of hive-site.xml, in place of HIVE_CONF_DIR");
  command.Option("--jdbc-url", "hive_sync.jdbc_url", "", "Failing those, the metastore is on this URL's host");
  command.Option("--sync-strategy", "hive_sync.table.strategy", "ALL",
                 "Or RO or RT, for only that view, under the plain name");
  command.Switch("--skip-ro-suffix", "hive_sync.skip_ro_suffix", "Give the plain name to the read-optimised view");
  Options& options = command.arguments().request.options;
  command.app()
      .add_option_function<std::vector<std::string>>(
          "--partitioned-by",
          [&options](const auto& keys) { options.Set("hive_sync.partition_fields", absl::StrJoin(keys, ",")); },
          "Hive's partition keys, if not the table's own")
      ->allow_extra_args(false)
      ->type_name("");
  command.Option("--table-properties", "hive_sync.table_properties", "", "key=value on each line");
  command.Option("--serde-properties", "hive_sync.serde_properties", "", "key=value on each line");
  command.Switch("--support-timestamp", "hive_sync.support_timestamp",
                 "The default; =false shows timestamps as numbers");
  command.Switch("--auto-create-database", "hive_sync.auto_create_db", "The default");
  command.Switch("--sync-comment", "hoodie.datasource.hive_sync.sync_comment",
                 "Copy the comments in the table's schema");
  command.Switch("--managed-table", "hoodie.datasource.hive_sync.create_managed_table",
                 "Let DROP TABLE delete the files");
  command.Switch("--omit-metafields", "hoodie.datasource.hive_sync.omit_metadata_fields", "Hide the _hoodie columns");
  command.Switch("--spark-datasource", "hoodie.datasource.hive_sync.sync_as_datasource",
                 "The default: add Spark's properties");
  command.Switch("--sync-incremental", "hoodie.meta.sync.incremental", "Look only at the commits since the last sync");
  command.Switch("--ignore-exceptions", "hive_sync.ignore_exceptions", "Only warn if the sync fails");
  for (const auto& [flag, key] : std::map<std::string, std::string>{
           {"--sync-mode", "hive_sync.mode"},
           {"--partition-value-extractor", "hive_sync.partition_extractor_class"},
           {"--base-file-format", "hive_sync.file_format"},
           {"--spark-version", "hoodie.meta_sync.spark.version"},
           {"--spark-schema-length-threshold", "hoodie.datasource.hive_sync.schema_string_length_thresh"}}) {
    command.Option(flag, key, "", "");
    command.app().get_option(flag)->group("");
  }
  // These are for HiveServer2, or say what the table says itself.
  command.Ignore({"--user", "--pass", "--batch-sync-num", "--bucket-spec"});
  for (const char* flag : {"--use-jdbc", "--assume-date-partitioning", "--decode-partition", "--conditional-sync",
                           "--use-file-listing-from-metadata", "--bucket-sync"}) {
    command.app().add_flag(flag)->group("");
  }
}

Result<bool> Inspect(const Arguments& arguments, Console& console) {
  ARROW_ASSIGN_OR_RAISE(const auto report, InspectTable(arguments.request));
  ARROW_RETURN_NOT_OK(console.Output(arguments.format == "json" ? JsonLine(report) : Outline(report)));
  return true;
}

Result<bool> Reset(const Arguments& arguments, Console& /*console*/) {
  if (arguments.empty) return EmptyTable(arguments.request);
  return arguments.source_order ? FollowSourceOrder(arguments.request)
                                : ForgetPositions(arguments.request, arguments.positions);
}

}  // namespace

void AddTableCommands(CLI::App& app, std::function<int()>& command) {
  AddCompact(app, command);
  AddCluster(app, command);
  Command(app, "clean", "Delete a table's superseded files and archive its old commits", command,
          [](const Arguments& a, Console&) { return CleanTable(a.request); })
      .AddHistoryOptions();

  AddSync(app, command);

  Command inspect(app, "inspect", "Show a table's schema, timeline, files, pending work and positions", command,
                  Inspect);
  inspect.app().add_option("--format", inspect.arguments().format)->check(CLI::IsMember({"text", "json"}));

  Command reset(app, "reset", "Forget a table's source positions, so that its jobs load from the start", command,
                Reset);
  auto* position = reset.app().add_option("--position", reset.arguments().positions, "Forget only this one");
  auto* empty = reset.app().add_flag("--empty", reset.arguments().empty, "Also remove all rows")->excludes(position);
  reset.app()
      .add_flag("--source-order", reset.arguments().source_order,
                "Instead, drop the ordering field, so that the latest change wins")
      ->excludes(position, empty);
}

}  // namespace aglet::cli
