#include "connectors/mysql/declared_options.h"

namespace aglet::mysql {
namespace {

constexpr DeclaredOption kOptions[] = {
    {"hostname", "required", ""},
    {"port", "3306", ""},
    {"username", "required", ""},
    {"password", "required", ""},
    {"database-name", "required", "A name, or a [pattern](mysql.md#sharded-tables)"},
    {"table-name", "required", "The same"},
    {"server-id", "5400",
     "A number or a range. Jobs may share an id. MariaDB would not allow that, so it is given a random one"},
    {"server-time-zone", "the server's", "The zone in which a MySQL `TIMESTAMP` becomes a wall-clock time"},
    {"connect.timeout", "30 s", "Also how long a lost server, or a replica that is behind, is waited for"},
    {"scan.startup.mode", "`initial`", "[Where to start](mysql.md#where-to-start). A stored position overrides it"},
    {"scan.startup.timestamp-millis", "", "For the mode `timestamp`"},
    {"scan.startup.specific-offset.gtid-set", "", "For the mode `specific-offset`: the transactions to leave out"},
    {"scan.startup.specific-offset.file", "", "Or the binlog file to start in"},
    {"scan.startup.specific-offset.pos", "", "The offset of a transaction in it"},
    {"scan.startup.specific-offset.skip-events", "0", "Events to leave out, counted from its `BEGIN`"},
    {"scan.startup.specific-offset.skip-rows", "0", "Rows of the next event to leave out"},
    {"scan.read-changelog-as-append-only.enabled", "`false`", "`true` is refused"},
    {"jdbc.properties.sslMode", "`PREFERRED`",
     "Or `DISABLED`, `REQUIRED`, `VERIFY_CA`, `VERIFY_IDENTITY`. `PREFERRED` leaves loopback unencrypted unless the "
     "server insists"},
    {"jdbc.properties.useSSL", "`true`", "Without `sslMode`: `false` is `DISABLED`"},
    {"jdbc.properties.requireSSL", "`false`", "Without `sslMode`: `true` is `REQUIRED`"},
    {"jdbc.properties.verifyServerCertificate", "`false`", "Without `sslMode`: `true` is `VERIFY_CA`"},
    {"aglet.ssl.ca", "the system's", "A PEM file of the authorities to trust. It makes `VERIFY_CA` the default"},
    {"aglet.ssl.cert", "", "A PEM file with which to log in"},
    {"aglet.ssl.key", "that file", "Its key"},
    {"aglet.ssl.key-password", "", "The key's password"},
    {"aglet.failover.enabled", "`true`", "Whether a replica may [take over](mysql.md#failover)"},
    {"aglet.snapshot.chunk-rows", "half a second's worth", "The rows read under one snapshot"},
};

// These tune Flink's way of reading, and change no result.
constexpr std::string_view kIgnored =
    "scan.incremental.snapshot.enabled scan.incremental.snapshot.chunk.size scan.incremental.snapshot.chunk.key-column "
    "scan.incremental.snapshot.backfill.skip scan.incremental.snapshot.unbounded-chunk-first.enabled "
    "scan.incremental.close-idle-reader.enabled scan.snapshot.fetch.size scan.newly-added-table.enabled "
    "scan.parse.online.schema.changes.enabled chunk-meta.group.size chunk-key.even-distribution.factor.upper-bound "
    "chunk-key.even-distribution.factor.lower-bound split-key.even-distribution.factor.upper-bound "
    "split-key.even-distribution.factor.lower-bound connect.max-retries connection.pool.size heartbeat.interval "
    "use.legacy.json.format debezium.* jdbc.properties.*";

constexpr OptionList kLists[] = {{"mysql-cdc", kOptions, kIgnored}};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::mysql
