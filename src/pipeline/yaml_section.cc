#include "pipeline/yaml_section.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <utility>

#include "base/known_options.h"

namespace aglet::pipeline {
namespace {

constexpr size_t kMostBytes = size_t{4} << 20;
constexpr size_t kMostValues = 100'000;  // aliases can multiply them
constexpr int kDeepestMapping = 4;

class Reader {
 public:
  explicit Reader(const std::string& file) : file_(file) {}

  Result<Sections> Read(const YAML::Node& root) {
    if (!root.IsMap()) return Error(root, "a pipeline is a mapping with the keys source and sink");
    Sections sections;
    for (const auto& entry : root) {
      const std::string name = entry.first.Scalar();
      const auto [list, is_new] = sections.try_emplace(name);
      if (!is_new) return Error(entry.first, fmt::format("there are two sections '{}'", name));
      if (!entry.second.IsSequence()) {
        ARROW_ASSIGN_OR_RAISE(list->second.emplace_back(), ReadSection(name, entry.first, entry.second));
        continue;
      }
      for (const YAML::Node& item : entry.second) {
        ARROW_ASSIGN_OR_RAISE(list->second.emplace_back(), ReadSection(name, item, item));
      }
    }
    return sections;
  }

 private:
  std::string Place(const YAML::Node& node) const {
    return fmt::format("{}:{}", file_, std::max(node.Mark().line, 0) + 1);
  }
  Status Error(const YAML::Node& node, std::string_view message) const {
    return Status::Invalid(Place(node), ": ", message);
  }

  Result<Section> ReadSection(const std::string& name, const YAML::Node& start, const YAML::Node& node) {
    Section section{name, Place(start)};
    if (!node.IsMap() && !node.IsNull()) return Error(start, fmt::format("'{}' must hold lines of key: value", name));
    ARROW_RETURN_NOT_OK(AddEntries(node, "", 1, section));
    return section;
  }

  Status AddEntries(const YAML::Node& node, const std::string& prefix, int depth, Section& section) {
    for (const auto& entry : node) {
      const std::string key = prefix + entry.first.Scalar();
      if (++values_ > kMostValues || depth > kDeepestMapping) return Error(entry.first, "there are too many values");
      if (entry.second.IsMap()) {
        ARROW_RETURN_NOT_OK(AddEntries(entry.second, key + ".", depth + 1, section));
        continue;
      }
      if (!section.places.emplace(key, Place(entry.first)).second) {
        return Error(entry.first, fmt::format("'{}' is given twice", key));
      }
      ARROW_ASSIGN_OR_RAISE(std::string text, Annotate(Text(key, entry.second), Place(entry.first)));
      section.values.Set(key, std::move(text));
    }
    return Status::OK();
  }

  Result<std::string> Text(const std::string& key, const YAML::Node& node) {
    if (node.IsScalar() && node.Tag().size() <= 1) return Count(node.Scalar());
    if (!node.IsSequence()) {
      return Status::Invalid("'", key, "' has no value. One that is empty or starts with #, & or ! needs quotes");
    }
    std::string text;
    for (const YAML::Node& item : node) {
      if (key == "user-defined-function" || key == "model") break;  // refused by name
      if (!item.IsScalar()) return Status::Invalid("'", key, "' must be a value or a list of values");
      ARROW_ASSIGN_OR_RAISE(const std::string value, Count(item.Scalar()));
      text += (text.empty() ? "" : ",") + value;
    }
    return text;
  }

  Result<std::string> Count(const std::string& value) {
    bytes_ += value.size() + 1;
    if (bytes_ > kMostBytes) return Status::Invalid("there are too many values");
    return value;
  }

  const std::string& file_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

// The parser's message may go on to quote the text, which may be a password.
Status Explain(const YAML::Exception& error, const std::vector<std::string_view>& lines, const std::string& file) {
  const size_t index = std::clamp<size_t>(std::max(error.mark.line, 0), 0, lines.size() - 1);
  const std::string_view line = lines[index];
  std::string_view hint =
      "check its indentation, and put quotes around a value that holds ': ' or starts with a symbol";
  if (absl::StrContains(line, ": *")) hint = "a value that starts with * needs quotes, or in a projection \\*";
  if (absl::StrContains(line, '"') && absl::StrContains(line, '\\')) hint = "use single quotes around a backslash";
  if (absl::StrContains(line, '\t')) hint = "YAML is indented with spaces, not tabs";
  return Status::Invalid(file, ":", index + 1, ": this is not YAML (", error.msg.substr(0, error.msg.find(':')), "); ",
                         hint);
}

}  // namespace

Result<std::string> Section::Require(std::string_view key) const {
  if (const auto value = values.Find(key)) return *value;
  return Status::Invalid(place, ": ", name, " needs the key '", key, "'");
}

Status Section::AllowOnly(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : values.entries()) {
    if (std::ranges::count(keys, key) > 0) continue;
    return At(key, Status::Invalid(name, " has no key '", key, "'", SuggestOption(key, keys)));
  }
  return Status::OK();
}

Status Section::At(std::string_view key, const Status& status) const {
  const auto found = places.find(key);
  return Annotate(status, found == places.end() ? place : found->second);
}

Status Section::Locate(const Status& status) const {
  const std::vector<std::string_view> parts = absl::StrSplit(status.message(), '\'');
  for (size_t i = 1; i < parts.size(); i += 2) {
    for (const auto& [key, where] : places) {
      if (key == parts[i] || key.ends_with(fmt::format(".{}", parts[i]))) return Annotate(status, where);
    }
  }
  return Annotate(status, place);
}

Result<Sections> ReadSections(std::string_view yaml, const std::string& file) {
  if (yaml.size() > kMostBytes) return Status::Invalid(file, ": a pipeline file may have at most 4 MiB");
  const std::vector<std::string_view> lines = absl::StrSplit(yaml, '\n');
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view content = absl::StripLeadingAsciiWhitespace(lines[i]);
    if (lines[i].starts_with('\t') && !content.empty() && content[0] != '#') {
      return Status::Invalid(file, ":", i + 1, ": YAML is indented with spaces, not tabs");
    }
  }
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(std::string(yaml));
    if (documents.size() != 1) return Status::Invalid(file, ": it must hold one YAML document, not ", documents.size());
    return Reader(file).Read(documents[0]);
  } catch (const YAML::Exception& error) {
    return Explain(error, lines, file);
  }
}

}  // namespace aglet::pipeline
