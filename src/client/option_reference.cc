#include "client/option_reference.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include "connectors/datagen/declared_options.h"
#include "connectors/declared_options.h"
#include "connectors/files/declared_options.h"
#include "connectors/formats/declared_options.h"
#include "connectors/hudi/declared_options.h"
#include "connectors/jdbc/declared_options.h"
#include "connectors/kafka/declared_options.h"
#include "connectors/mysql/declared_options.h"
#include "exec/declared_settings.h"
#include "storage/declared_options.h"

namespace aglet {
namespace {

constexpr std::string_view kIntroduction = R"(# Options

<!-- Made by `aglet options`. To change it, edit the declared_*.cc files. -->

A duration is written as `500ms`, `10 s` or `1min`, and a size as `256mb`. A value may hold `${env:NAME}` or `${file:PATH}`.
Later names in a row are other spellings of the first. A format's options start with its name, and beside Kafka's `value.format` or `key.format`
with `value.` or `key.` before that; our `aglet.` comes first of all. Those of stores go in a table, a catalog or [a `SET`](storage.md#settings).
[Pipeline files](pipelines.md#the-file) have their keys on their own page.
)";

std::string AsCode(std::string_view names, std::string_view separator) {
  return fmt::format("`{}`", absl::StrJoin(SplitNames(names), fmt::format("`{}`", separator)));
}

std::string Section(const OptionList& list) {
  std::string text = fmt::format("\n## {}\n\n| Option | Default | Meaning |\n|---|---|---|\n", list.title);
  for (const auto& [names, fallback, meaning] : list.options) {
    text += fmt::format("| {} | {} | {} |\n", AsCode(names, "<br>"), fallback, meaning);
  }
  if (!list.ignored.empty()) text += fmt::format("\nAccepted without effect: {}.\n", AsCode(list.ignored, ", "));
  if (!list.fixed.empty()) text += "\n| Option | Refused unless it is |\n|---|---|\n";
  for (const DeclaredOption& option : list.fixed) {
    text +=
        fmt::format("| `{}` | {} |\n", option.names, option.fallback.empty() ? "empty" : AsCode(option.fallback, ""));
  }
  return text;
}

}  // namespace

std::string OptionReference() {
  std::string page(kIntroduction);
  for (const OptionLists lists :
       {exec::DeclaredSettings(), mysql::DeclaredOptions(), hudi::DeclaredOptions(), kafka::DeclaredOptions(),
        files::DeclaredOptions(), jdbc::DeclaredOptions(), datagen::DeclaredOptions(), DeclaredPrintOptions(),
        formats::DeclaredOptions(), DeclaredAccessOptions(), DeclaredCatalogOptions()}) {
    for (const OptionList& list : lists) page += Section(list);
  }
  return page;
}

}  // namespace aglet
