#include "connectors/files/listing.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/java_regex.h"
#include "base/parallel.h"
#include "base/value_parser.h"
#include "connectors/formats/text_values.h"
#include "connectors/formats/utf8.h"
#include "hudi/format/value_range.h"
#include "storage/location.h"

namespace aglet::files {
namespace {

using Partition = std::shared_ptr<const arrow::ScalarVector>;  // null where no folder has given a value yet

// What programs call a file until they have written it, and what Hadoop's S3 clients leave for a folder.
constexpr std::string_view kSkippedEndings[] = {".tmp", "._COPYING_", ".filepart", ".crdownload", "~", "_$folder$"};

bool IsSkipped(std::string_view name) {
  return name.starts_with('.') || name.starts_with('_') ||
         std::ranges::any_of(kSkippedEndings, [&](std::string_view ending) { return name.ends_with(ending); });
}

bool ComesBefore(const ListedFile& one, const ListedFile& other) {
  size_t same = std::ranges::mismatch(one.path, other.path).in1 - one.path.begin();
  while (same > 0 && absl::ascii_isdigit(one.path[same - 1])) --same;
  std::string_view left = std::string_view(one.path).substr(same);
  std::string_view right = std::string_view(other.path).substr(same);
  const std::string_view left_digits = TakeDigits(left);
  const std::string_view right_digits = TakeDigits(right);
  if (left_digits.empty() || right_digits.empty()) return one.path < other.path;
  const auto rank = [](std::string_view digits) {
    const std::string_view number = digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
    return std::tuple(number.size(), number, digits.size());
  };
  return rank(left_digits) < rank(right_digits);
}

Result<std::shared_ptr<arrow::Scalar>> ReadValue(const Settings& settings, const Column& column,
                                                 std::string_view name) {
  const std::string text = arrow::util::UriUnescape(name);
  if (!IsUtf8(text)) return formats::NotUtf8();
  formats::Field field(column.name, column.type);
  const bool is_null = text == settings.default_partition || text == "__HIVE_DEFAULT_PARTITION__";
  ARROW_RETURN_NOT_OK(is_null ? field.AddNull() : formats::TextValues("", false).Add(text, field));
  ARROW_ASSIGN_OR_RAISE(const auto values, field.Finish());
  return arrow::MakeArray(values)->GetScalar(0);
}

// The partition within the folder `name`, or null if the filters rule it out.
Result<Partition> Enter(const Settings& settings, Partition partition, std::string_view name) {
  const size_t equals = name.find('=');
  for (size_t i = 0; i < settings.partition_columns.size() && equals != std::string_view::npos; ++i) {
    const Column& column = settings.partition_columns[i];
    if (!absl::EqualsIgnoreCase(arrow::util::UriUnescape(name.substr(0, equals)), column.name)) continue;
    arrow::ScalarVector values = *partition;
    ARROW_ASSIGN_OR_RAISE(values[i], ReadValue(settings, column, name.substr(equals + 1)));
    const bool valid = values[i]->is_valid;
    const hudi::ValueRange range{valid ? values[i] : nullptr, valid ? values[i] : nullptr, !valid, valid};
    for (const ColumnFilter& filter : settings.filters) {
      if (filter.column == column.name && !range.MayMatch(filter)) return nullptr;
    }
    return std::make_shared<const arrow::ScalarVector>(std::move(values));
  }
  return partition;
}

// One listing, a level of folders at a time.
class Walk {
 public:
  Walk(const Settings& settings, Storage& storage) : settings_(settings), storage_(storage) {}

  Result<std::vector<ListedFile>> Run(const std::string& only_file) {
    if (settings_.path_pattern) {
      ARROW_ASSIGN_OR_RAISE(pattern_, JavaRegex::Make(*settings_.path_pattern));
    }
    // The path may lead into a partition.
    Partition root = std::make_shared<const arrow::ScalarVector>(settings_.partition_columns.size());
    for (const std::string_view name : absl::StrSplit(storage_.location(), '/')) {
      ARROW_ASSIGN_OR_RAISE(root, Annotate(Enter(settings_, root, name), storage_.location()));
      if (!root) return files_;
    }
    if (!only_file.empty()) {
      const Result<FileEntry> entry = storage_.Stat(only_file);
      // A file that is monitored may be missing for a while.
      if (entry.status().IsKeyError() && settings_.monitor_interval) return files_;
      ARROW_RETURN_NOT_OK(entry);
      ARROW_RETURN_NOT_OK(AddFile(only_file, *entry, root));
      return files_;
    }
    folders_.push_back({"", root});
    for (int depth = 0; !folders_.empty(); ++depth) {
      if (depth > kMaxFolderDepth)
        return Status::Invalid(storage_.location(), " has folders more than ", kMaxFolderDepth,
                               " deep, or a loop of links");
      ARROW_RETURN_NOT_OK(ListLevel(std::exchange(folders_, {})));
    }
    std::ranges::sort(files_, ComesBefore);
    return std::move(files_);
  }

 private:
  struct Folder {
    std::string path;
    Partition partition;
  };

  Status ListLevel(const std::vector<Folder>& level) {
    std::vector<std::vector<FileEntry>> entries(level.size());
    ARROW_RETURN_NOT_OK(ParallelFor(storage_.Threads(), level.size(),
                                    [&](size_t i) { return storage_.List(level[i].path).Value(&entries[i]); }));
    for (size_t i = 0; i < level.size(); ++i) {
      for (const FileEntry& entry : entries[i]) ARROW_RETURN_NOT_OK(Add(level[i], entry));
    }
    return Status::OK();
  }

  Status Add(const Folder& folder, const FileEntry& entry) {
    if (entry.is_folder && (entry.name == ".hoodie" || entry.name == "_delta_log")) {
      return Status::Invalid(storage_.Describe(folder.path), " is a ", entry.name == ".hoodie" ? "Hudi" : "Delta",
                             " table, whose files also hold rows that were replaced or deleted",
                             entry.name == ".hoodie" ? "; read it with 'connector' = 'hudi'" : "");
    }
    if (IsSkipped(entry.name)) return Status::OK();
    std::string path = JoinPath(folder.path, entry.name);
    if (!entry.is_folder) return AddFile(std::move(path), entry, folder.partition);
    ARROW_ASSIGN_OR_RAISE(Partition inner,
                          Annotate(Enter(settings_, folder.partition, entry.name), storage_.Describe(path)));
    if (inner) folders_.push_back({std::move(path), std::move(inner)});
    return Status::OK();
  }

  Status AddFile(std::string path, const FileEntry& entry, const Partition& partition) {
    if (pattern_) {
      ARROW_ASSIGN_OR_RAISE(const bool matches, pattern_->Find(PathWithoutServer(storage_, path)));
      if (!matches) return Status::OK();
    }
    if (const auto missing = std::ranges::find(*partition, nullptr); missing != partition->end()) {
      return Status::Invalid(storage_.Describe(path), " lies in no folder named ",
                             settings_.partition_columns[missing - partition->begin()].name,
                             "=..., as PARTITIONED BY says that it must");
    }
    files_.push_back({std::move(path), entry.size, entry.modified, partition});
    return Status::OK();
  }

  const Settings& settings_;
  Storage& storage_;
  std::optional<JavaRegex> pattern_;
  std::vector<Folder> folders_;  // of the next level
  std::vector<ListedFile> files_;
};

}  // namespace

std::string PathWithoutServer(const Storage& storage, std::string_view path) {
  const std::string whole = storage.Describe(path);
  return whole.starts_with('/') ? whole : whole.substr(whole.find('/', whole.find("://") + 3));
}

Result<FileTree> FileTree::Open(const Settings& settings, const Options& options) {
  FileTree tree(settings);
  ARROW_ASSIGN_OR_RAISE(tree.storage_, OpenStorage(settings.path, options));
  const std::string location = tree.storage_->location();
  const Result<FileEntry> root = tree.storage_->Stat("");
  if (root.status().IsKeyError()) {
    const bool has_wildcard = location.find_first_of("*?") != std::string::npos;
    return Status::Invalid("there is no file or folder ", location,
                           has_wildcard ? "; in place of wildcards, use 'source.path.regex-pattern'" : "");
  }
  ARROW_RETURN_NOT_OK(root);
  if (root->is_folder) return tree;
  if (std::error_code error; !tree.storage_->traits().remote && !std::filesystem::is_regular_file(location, error))
    return Status::Invalid(location, " is a pipe or device; save its content in a file");
  tree.only_file_ = BaseName(location);
  ARROW_ASSIGN_OR_RAISE(tree.storage_, OpenStorage(location.substr(0, location.rfind('/') + 1), options));
  return tree;
}

Result<std::vector<ListedFile>> FileTree::List() const { return Walk(*settings_, *storage_).Run(only_file_); }

Result<ListedFile> FileTree::Recall(ListedFile file) const {
  file.partition = std::make_shared<const arrow::ScalarVector>(settings_->partition_columns.size());
  const std::string whole = storage_->Describe(file.path);
  for (const std::string_view name : absl::StrSplit(std::string_view(whole).substr(0, whole.rfind('/')), '/')) {
    ARROW_ASSIGN_OR_RAISE(file.partition, Enter(*settings_, file.partition, name));
    if (!file.partition) return Status::Invalid(whole, " is not among the files that the query reads");
  }
  return file;
}

}  // namespace aglet::files
