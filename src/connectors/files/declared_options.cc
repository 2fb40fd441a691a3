#include "connectors/files/declared_options.h"

namespace aglet::files {
namespace {

constexpr DeclaredOption kOptions[] = {
    {"path", "required", "A file or folder, which must exist"},
    {"format", "required", "`parquet`, or one of the [formats](formats.md)"},
    {"source.monitor-interval", "read once",
     "How often to [look for more](files.md#monitoring). In batch mode the files are read once"},
    {"source.path.regex-pattern", "all files", "What a file's whole path, without scheme and host, must match"},
    {"partition.default-name", "`__DEFAULT_PARTITION__`", "The folder for NULL. Hive's name for it is known too"},
    {"parquet.utc-timezone", "`false`", "Use UTC, not the session's zone, between instants and `TIMESTAMP`s"},
    {"aglet.files.settle-time", "10 s", "How long a file that may be unfinished must stay unchanged"},
    {"aglet.files.rewritten", "`fail`", "Or `read-again`, `ignore`: what to do about a file that gets other content"},
    {"aglet.rejects.path", "a file in the home folder", "Where [rejects](formats.md#rejects) go"},
};

// Those of Flink's sink are let pass, since one declaration often serves both.
constexpr std::string_view kIgnored =
    "source.report-statistics scan.parallelism auto-compaction compaction.* partition.time-extractor.* sink.*";

constexpr OptionList kLists[] = {{"filesystem", kOptions, kIgnored}};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::files
