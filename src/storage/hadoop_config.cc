#include "storage/hadoop_config.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <optional>
#include <pugixml.hpp>

#include "base/overlay.h"
#include "storage/access_options.h"

namespace aglet {
namespace {

namespace fs = std::filesystem;

constexpr int kMostNesting = 16;
constexpr int kMostSubstitutions = 20;  // in one value, as in Hadoop

bool IsThere(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

Status ReadFile(const fs::path& file, int depth, Options& properties);

Status ReadElements(const pugi::xml_node& parent, const fs::path& file, int depth, Options& properties) {
  if (depth > kMostNesting) return Status::Invalid(file.string(), " is nested too deeply, or includes itself");
  for (const pugi::xml_node& node : parent.children()) {
    const std::string_view tag = node.name();
    if (tag == "property") {
      const auto field = [&](const char* name) {
        std::string text = node.attribute(name).value();
        for (const pugi::xml_node& piece : node.child(name).children()) text += piece.value();
        return std::string(absl::StripAsciiWhitespace(text));
      };
      properties.Set(field("name"), field("value"));
    } else if (tag == "configuration") {
      ARROW_RETURN_NOT_OK(ReadElements(node, file, depth + 1, properties));
    } else if (tag.ends_with(":include")) {
      const fs::path included = file.parent_path() / absl::StripPrefix(node.attribute("href").value(), "file:");
      const pugi::xml_node fallback = node.find_child(
          [](const pugi::xml_node& child) { return std::string_view(child.name()).ends_with(":fallback"); });
      ARROW_RETURN_NOT_OK(fallback && !IsThere(included) ? ReadElements(fallback, file, depth + 1, properties)
                                                         : ReadFile(included, depth + 1, properties));
    }
  }
  return Status::OK();
}

Status ReadFile(const fs::path& file, int depth, Options& properties) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_file(file.c_str(), pugi::parse_default | pugi::parse_fragment);
  if (parsed.status == pugi::status_file_not_found || parsed.status == pugi::status_io_error) {
    return Status::Invalid("cannot read ", file.string());
  }
  if (!parsed) {
    return Status::Invalid(file.string(), " is not valid XML: ", parsed.description(), " at byte ", parsed.offset);
  }
  return ReadElements(document, file, depth, properties);
}

std::string SystemUserName() {
  std::array<char, 4096> buffer{};
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found ? found->pw_name : std::to_string(geteuid());
}

std::optional<std::string> Variable(std::string_view name, const Options& properties) {
  if (name == "user.name") return SystemUserName();
  if (!absl::ConsumePrefix(&name, "env.")) return properties.Find(name);
  const size_t dash = name.find('-');
  std::string value = EnvironmentVariable(std::string(absl::StripSuffix(name.substr(0, dash), ":")).c_str());
  if (!value.empty()) return value;
  return dash == std::string_view::npos ? std::nullopt : std::optional(std::string(name.substr(dash + 1)));
}

// Innermost first. What is not defined stays as it is written.
std::string Substitute(std::string value, const Options& properties) {
  for (int count = 0; count < kMostSubstitutions; ++count) {
    const size_t end = value.find('}', value.find("${"));
    if (end == std::string::npos) break;
    const size_t start = value.rfind("${", end);
    const auto replacement = Variable(std::string_view(value).substr(start + 2, end - start - 2), properties);
    if (!replacement) break;
    value.replace(start, end + 1 - start, *replacement);
  }
  return value;
}

Result<fs::path> ConfigFolder(const Options& options) {
  for (const char* key : {"hadoop.conf.dir", "env.hadoop.conf.dir"}) {
    const auto given = options.Find(key);
    if (given && !IsThere(*given)) return Status::Invalid("the folder ", *given, " of '", key, "' does not exist");
    if (given) return fs::path(*given);
  }
  if (const std::string folder = EnvironmentVariable("HADOOP_CONF_DIR"); !folder.empty()) return fs::path(folder);
  const std::string home = EnvironmentVariable("HADOOP_HOME");
  return !home.empty() && IsThere(home + "/etc/hadoop") ? fs::path(home + "/etc/hadoop") : fs::path("/etc/hadoop/conf");
}

// The property that an option sets, or empty.
std::string PropertyOf(std::string_view key) {
  if (absl::ConsumePrefix(&key, "s3.") || absl::ConsumePrefix(&key, "s3a.")) {
    if (key == "access-key") return "fs.s3a.access.key";
    if (key == "secret-key") return "fs.s3a.secret.key";
    if (key == "path-style-access") return "fs.s3a.path.style.access";
    return absl::StrCat("fs.s3a.", key);
  }
  const bool is_property = absl::ConsumePrefix(&key, "hadoop.") || absl::ConsumePrefix(&key, "flink.hadoop.") ||
                           key.starts_with("fs.") || key.starts_with("dfs.");
  return is_property ? std::string(key) : "";
}

}  // namespace

Result<Options> LoadHadoopConfig(const Options& options, const std::vector<std::string>& more_files) {
  ARROW_ASSIGN_OR_RAISE(const fs::path folder, ConfigFolder(options));
  Options written;
  for (const char* name : {"core-site.xml", "hdfs-site.xml"}) {
    if (IsThere(folder / name)) ARROW_RETURN_NOT_OK(ReadFile(folder / name, 0, written));
  }
  for (const std::string& file : more_files) ARROW_RETURN_NOT_OK(ReadFile(file, 0, written));
  written = Overlay(written, HadoopOptions(options));
  Options properties;
  for (const auto& [name, value] : written.entries()) {
    if (!value.empty()) properties.Set(name, Substitute(value, written));
  }
  return properties;
}

Options HadoopOptions(const Options& options) {
  Options properties;
  for (const auto& [key, value] : options.entries()) {
    std::string name = PropertyOf(key);
    if (!name.empty()) properties.Set(std::move(name), std::string(absl::StripAsciiWhitespace(value)));
  }
  return properties;
}

std::string HadoopUserName() {
  std::string name = EnvironmentVariable("HADOOP_USER_NAME");
  return name.empty() ? SystemUserName() : name;
}

}  // namespace aglet
