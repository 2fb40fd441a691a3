#include "connectors/formats/declared_options.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

namespace aglet::formats {
namespace {

constexpr DeclaredOption kEvery[] = {
    {"<format>.ignore-parse-errors", "`false`", "Set an unreadable message [aside](formats.md#rejects) and go on"},
};

constexpr DeclaredOption kText[] = {
    {"aglet.<format>.epoch-unit", "",
     "The unit of times that are given as numbers: `seconds`, `millis`, `micros` or `nanos`. For all timestamps, or "
     "also for single columns, as in `millis, paid_at=micros, opens=seconds`"},
};

constexpr DeclaredOption kJson[] = {
    {"json.fail-on-missing-field", "",
     "With `true`, an object that lacks a column's key is unreadable. With `false`, even one that has none of them is "
     "read, as NULLs"},
    {"debezium-json.schema-include", "`false`",
     "Each message has its `schema`, which [tells its units](formats.md#changes)"},
    {"aglet.debezium-json.decimal-encoding", "`text`", "Or `base64`, at the declared scale"},
    {"canal-json.database.include", "all", "A Java regular expression for the whole name"},
    {"canal-json.table.include", "all", "The same"},
};

// Both spellings of a timestamp are always read, and the others are for writing.
constexpr std::string_view kIgnoredOfJson =
    "<format>.timestamp-format.standard <format>.map-null-key.mode <format>.map-null-key.literal "
    "<format>.encode.decimal-as-plain-number";

constexpr DeclaredOption kCsv[] = {
    {"csv.field-delimiter", "`,`", "One character, which may be written as `\\t` or `\\u0001`"},
    {"csv.quote-character", "`\"`", ""},
    {"csv.disable-quote-character", "`false`", ""},
    {"csv.escape-character", "", ""},
    {"csv.allow-comments", "`false`", "Leave out lines that start with `#`"},
    {"csv.null-literal", "", "The text that stands for NULL"},
    {"csv.array-element-delimiter", "`;`", "Between the parts of an `ARRAY` or `ROW`"},
    {"aglet.csv.header", "`auto`", "Or `true`, `false`: whether a file starts with [a header](files.md#csv-files)"},
    {"csv.ignore-first-line", "`false`", "`true` also says that it does"},
    {"aglet.csv.skip-lines", "0", "Lines to leave out at a file's start, up to 1000"},
};

constexpr DeclaredOption kRaw[] = {
    {"raw.endianness", "`big-endian`", "Or `little-endian`"},
    {"raw.charset", "`UTF-8`", "The others are refused"},
};

enum { kOfEvery, kOfText, kOfJson, kOfCsv, kOfRaw };
constexpr OptionList kLists[] = {{"Formats", kEvery},
                                 {"Formats: all but raw", kText},
                                 {"Formats: json, debezium-json, canal-json and maxwell-json", kJson, kIgnoredOfJson},
                                 {"Formats: csv", kCsv, "csv.write-bigdecimal-in-scientific-notation"},
                                 {"Formats: raw", kRaw}};

std::vector<OptionList> ListsOf(std::string_view format) {
  if (format == "raw") return {kLists[kOfEvery], kLists[kOfRaw]};
  return {kLists[kOfEvery], kLists[kOfText], kLists[format == "csv" ? kOfCsv : kOfJson]};
}

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

std::vector<std::string> OptionKeys(std::string_view format, std::string_view prefix) {
  const std::string named = absl::StrCat(format, ".");
  std::vector<std::string> keys;
  for (const std::string_view declared : OptionNames(ListsOf(format))) {
    std::string key = absl::StrReplaceAll(declared, {{"<format>", format}});
    const size_t start = key.starts_with("aglet.") ? key.find('.') + 1 : 0;
    if (key.substr(start).starts_with(named)) keys.push_back(key.replace(start, named.size(), prefix));
  }
  return keys;
}

}  // namespace aglet::formats
