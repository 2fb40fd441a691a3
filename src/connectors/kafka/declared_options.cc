#include "connectors/kafka/declared_options.h"

namespace aglet::kafka {
namespace {

constexpr DeclaredOption kCommon[] = {
    {"topic", "", "Names separated by `;`, which must exist"},
    {"topic-pattern", "", "Or a Java regular expression for whole names"},
    {"properties.bootstrap.servers", "required", ""},
    {"properties.group.id", "",
     "Gets the offsets after each commit, for monitoring. Aglet does not join it, and a `SELECT` or a statement that "
     "ends leaves it alone"},
    {"properties.auto.offset.reset", "`none`",
     "`earliest` or `latest`: where `group-offsets` starts if the group's offset is missing or has expired"},
    {"properties.*", "", "The Java client's, [for logging in](kafka.md#logging-in)"},
    {"value.format", "", "A [format](formats.md). Its options start with `value.json.` and so on"},
    {"key.format", "", "The same for the key. `upsert-kafka` needs both"},
    {"key.fields-prefix", "", "What the names of the key's columns have before those of its fields"},
    {"value.fields-include", "`ALL`", "Or `EXCEPT_KEY`"},
    {"scan.bounded.mode", "`unbounded`",
     "Or `latest-offset` (the default in batch mode), `group-offsets`, `timestamp`, `specific-offsets`. Such a "
     "statement commits once and stores no offsets: for runs from cron, use `--until-caught-up`"},
    {"scan.bounded.timestamp-millis", "", "For the mode `timestamp`"},
    {"scan.bounded.specific-offsets", "", "For that mode: `partition:0,offset:42;partition:1,offset:300`"},
    {"scan.topic-partition-discovery.interval", "10 s",
     "New partitions and matching topics are read from their start. With 0, they wait for the next run"},
    {"scan.watermark.idle-timeout", "", "`table.exec.source.idle-timeout` for this table"},
    {"lookup.join.cache.ttl", "one commit interval",
     "How long a [lookup join](streaming.md#lookup-joins) keeps its copy"},
    {"aglet.skip-lost-messages", "`false`", "Go on past [messages that have expired](kafka.md#what-stops-a-job)"},
    {"aglet.stall-timeout", "10 min",
     "How long a backlog or a bounded read waits for a broker. Once caught up, a job waits for good"},
    {"aglet.rejects.path", "a file in the home folder", "Where [rejects](formats.md#rejects) go"},
};

// An upsert-kafka table is always read from its start, by its primary key.
constexpr DeclaredOption kPlain[] = {
    {"format", "", "In place of `value.format`. Its options start with `json.` and so on"},
    {"key.fields", "", "The columns that the key holds, separated by `;`. They are `NULL` if a message has none"},
    {"scan.startup.mode", "`group-offsets`",
     "Or `earliest-offset`, `latest-offset`, `timestamp`, `specific-offsets`. Stored offsets override it"},
    {"scan.startup.timestamp-millis", "", "For the mode `timestamp`"},
    {"scan.startup.specific-offsets", "",
     "For that mode. A partition that it leaves out has the group's offset, or else its earliest"},
};

// A table that Flink also writes has options for that.
constexpr std::string_view kIgnored = "scan.parallelism scan.watermark.emit.strategy scan.watermark.alignment.* sink.*";

constexpr OptionList kLists[] = {{"kafka and upsert-kafka", kCommon, kIgnored}, {"kafka alone", kPlain}};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::kafka
