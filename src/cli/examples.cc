#include "cli/examples.h"

#include <algorithm>
#include <utility>

namespace aglet::cli {
namespace {

constexpr std::pair<std::string_view, std::string_view> kExamples[] = {{"aglet", R"(
  # Run a job until it is stopped. Running it again resumes it.
  aglet -f job.sql
  # Bring its tables up to date and end, as from cron.
  aglet --until-caught-up -f job.sql
  # Query the tables that a script declares.
  aglet -i tables.sql -e 'SELECT count(*) FROM orders' --format json
  # Show what a subcommand takes.
  aglet init --help
)"},
                                                                       {"init", R"(
  # A script for one table. The password is in MYSQL_PASSWORD.
  aglet init --host db1 --user aglet --database shop --table orders --path /data/orders > job.sql
  # A pipeline file for a whole database, whose tables Hive is to know.
  aglet init --host db1 --user aglet --database shop --path hdfs:///lake -D hive_sync.enable=true > job.yaml
)"},
                                                                       {"check", R"(
  # Before moving a job from Flink.
  aglet check job.sql
  # With the script that creates its catalogs, for a program to read.
  aglet check job.sql -i catalogs.sql --format json
)"},
                                                                       {"pipeline", R"(
  # Load the tables and follow them until stopped.
  aglet pipeline job.yaml
  # Load one table afresh, catch up with all, and end.
  aglet pipeline job.yaml --reload shop.orders --until-caught-up
)"},
                                                                       {"verify", R"(
  # Look for damaged files and doubled keys.
  aglet verify /data/orders
  # Compare with MySQL, and mend what differs.
  aglet verify /data/orders -f job.sql --repair
)"},
                                                                       {"inspect", R"(
  aglet inspect /data/orders
  aglet inspect s3://lake/orders -D s3.endpoint=http://minio:9000 --format json
)"},
                                                                       {"compact", R"(
  # Merge all logs now.
  aglet compact /data/orders --schedule
  # Carry out the plans of a job that only makes them, every minute.
  aglet compact /data/orders --service --min-compaction-interval-seconds 60
)"},
                                                                       {"cluster", R"(
  # Rewrite small files, sorted so that queries can skip most of them.
  aglet cluster /data/events --schedule --sort-columns user_id,ts
)"},
                                                                       {"clean", R"(
  # Keep what the last 5 commits, or queries of up to 10 minutes, need.
  aglet clean /data/orders --clean-retain-commits 5 --min-retention 10min
)"},
                                                                       {"sync", R"(
  aglet sync /data/orders --database shop --metastore-uris thrift://hms1:9083
  # With the metastore and Kerberos settings of hive-site.xml.
  aglet sync hdfs:///lake/orders --database shop --hive-conf-dir /etc/hive/conf
)"},
                                                                       {"reset", R"(
  # Have the job load the table afresh.
  aglet reset /data/orders --empty
  # Let a mirror that Flink began follow MySQL's order of changes.
  aglet reset /data/orders --source-order
)"},
                                                                       {"options", R"(
  aglet options | grep compaction
)"}};

}  // namespace

std::string_view ExamplesOf(std::string_view command) {
  const auto* found = std::ranges::find(kExamples, command, [](const auto& it) { return it.first; });
  return found == std::end(kExamples) ? "" : found->second;
}

}  // namespace aglet::cli
