#include "connectors/jdbc/declared_options.h"

namespace aglet::jdbc {
namespace {

constexpr DeclaredOption kOptions[] = {
    {"url", "required",
     "`jdbc:mysql://host:port/database?name=value&...`, or `jdbc:mariadb:`. One host. See [its "
     "parameters](jdbc.md#the-url)"},
    {"table-name", "required", "`database.table` if the URL names no database"},
    {"username", "the URL's", ""},
    {"password", "the URL's", ""},
    {"connection.max-retry-timeout", "60 s", "How long connecting may take, and a scan waits for a lost server"},
    {"scan.partition.column", "",
     "As in Flink, a scan reads only the rows in which it is within the bounds. It needs the next three"},
    {"scan.partition.lower-bound", "", "Inclusive"},
    {"scan.partition.upper-bound", "", "Inclusive"},
    {"scan.partition.num", "", "The number has no effect"},
    {"lookup.max-retries", "3", "Of a lookup whose connection fails"},
    {"lookup.cache", "`NONE`", "Or `PARTIAL`, with one of the next three"},
    {"lookup.partial-cache.max-rows", "", "The cache also keeps within the job's memory"},
    {"lookup.partial-cache.expire-after-write", "", ""},
    {"lookup.partial-cache.expire-after-access", "", ""},
    {"lookup.partial-cache.cache-missing-key lookup.partial-cache.caching-missing-key", "`true`",
     "Whether it remembers that a key found nothing"},
    {"lookup.cache.max-rows", "no cache", "With the next two, the older options for the same cache"},
    {"lookup.cache.ttl", "10 s", ""},
    {"lookup.cache.caching-missing-key", "`true`", ""},
    {"lookup.join.cache.ttl", "one commit interval",
     "For a lookup that [reads the whole table](streaming.md#lookup-joins)"},
    {"aglet.*", "", "`aglet.ssl.*` and `aglet.snapshot.chunk-rows`, as for `mysql-cdc`"},
};

// A table that Flink also writes has options for that.
constexpr std::string_view kIgnored = "driver scan.fetch-size scan.auto-commit sink.*";

constexpr OptionList kLists[] = {{"jdbc", kOptions, kIgnored}};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::jdbc
