#include "storage/hdfs_storage.h"

#include <algorithm>
#include <atomic>
#include <nlohmann/json.hpp>
#include <utility>

#include "storage/move.h"
#include "storage/remote_file.h"
#include "storage/spooled_stream.h"
#include "storage/webhdfs_client.h"

namespace aglet {
namespace {

using Json = nlohmann::json;

// A temporary file that has not changed for so long is a killed writer's.
constexpr Duration kTemporaryLifetime = std::chrono::hours(24);

FileEntry ToEntry(const Json& status) {
  return {.name = status.at("pathSuffix"),
          .is_folder = status.at("type") == "DIRECTORY",
          .size = status.at("length"),
          .modified = TimePoint(Duration(status.at("modificationTime").get<int64_t>()))};
}

class WholeFileStream final : public SpooledStream {
 public:
  WholeFileStream(std::string name, std::function<Status(const Payload&)> send)
      : SpooledStream(std::move(name)), send_(std::move(send)) {}

 private:
  Status Finish(const Payload& all) override { return send_(all); }

  std::function<Status(const Payload&)> send_;
};

class HdfsStorage final : public Storage, public FileMover, public std::enable_shared_from_this<HdfsStorage> {
 public:
  HdfsStorage(const Location& location, HdfsSettings settings)
      : uri_(location.Uri()), root_(location.path), client_(std::move(settings)) {}

  const std::string& location() const override { return uri_; }
  StorageTraits traits() const override { return {.remote = true, .appendable = true}; }
  Duration clock_offset() const override { return client_.clock_offset(); }

  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    RemoteFileSource source{.name = Describe(relative),
                            .fetch = [self = shared_from_this(), path](int64_t offset, int64_t size) {
                              return self->Fetch(path, offset, size);
                            }};
    ARROW_ASSIGN_OR_RAISE(source.known, Fetch(path, 0, kOpeningBytes));
    source.size = std::ssize(source.known);
    if (source.size == kOpeningBytes) {
      ARROW_ASSIGN_OR_RAISE(const FileEntry file, Stat(relative));
      source.size = file.size;
    }
    return MakeRemoteFile(std::move(source));
  }

  Result<std::string> Read(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    ARROW_ASSIGN_OR_RAISE(HttpResponse response,
                          client_.Call({.operation = "OPEN", .path = path, .any_data_node = true}));
    return std::move(response.body);
  }

  Result<FileEntry> Stat(std::string_view relative) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    FileEntry entry;
    ARROW_RETURN_NOT_OK(Ask({.operation = "GETFILESTATUS", .path = path},
                            [&](const Json& reply) { entry = ToEntry(reply.at("FileStatus")); }));
    entry.name = BaseName(path);
    return entry;
  }

  Result<std::vector<FileEntry>> List(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(folder));
    std::vector<FileEntry> entries;
    const Status listed = Ask({.operation = "LISTSTATUS", .path = path}, [&](const Json& reply) {
      for (const Json& status : reply.at("FileStatuses").at("FileStatus")) entries.push_back(ToEntry(status));
    });
    if (!listed.IsKeyError()) ARROW_RETURN_NOT_OK(listed);
    const TimePoint expiry = SystemClock().Now() + clock_offset() - kTemporaryLifetime;
    for (const FileEntry& entry : entries) {
      if (has_written_ && IsTemporary(entry.name) && entry.modified < expiry)
        std::ignore = Remove(JoinPath(path, entry.name));
    }
    // A file lists as one entry without a name.
    std::erase_if(entries, [](const FileEntry& entry) { return entry.name.empty() || IsHidden(entry.name); });
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view relative) override {
    ARROW_RETURN_NOT_OK(Resolve(relative));
    return std::make_shared<WholeFileStream>(
        Describe(relative), [self = shared_from_this(), relative = std::string(relative)](const Payload& all) {
          return self->CreateWhole(relative, all);
        });
  }

  Status CreateIfAbsent(std::string_view relative, std::string_view content, Durability /*durability*/) override {
    return CreateWhole(relative, {content});
  }

  Status Replace(std::string_view relative, std::string_view content, Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    if (content.empty()) return Send(path, {});
    const std::string temporary = TemporaryBeside(path);
    ARROW_RETURN_NOT_OK(Send(temporary, {content}));
    const Result<HttpResponse> renamed =
        client_.Call({.method = "PUT",
                      .operation = "RENAME",
                      .path = temporary,
                      .parameters = {{"destination", "/" + path}, {"renameoptions", "OVERWRITE"}}});
    // If it is gone, an attempt whose answer was lost has moved it.
    if (renamed.status().IsKeyError()) return Stat(relative).status();
    if (renamed.ok() && renamed->body.find("false") == std::string::npos) return Status::OK();
    std::ignore = Remove(temporary);
    ARROW_RETURN_NOT_OK(renamed);
    return Status::NotImplemented("cannot replace ", Describe(relative),
                                  ": an HttpFS gateway cannot rename over a file; ", "give the NameNode itself as '",
                                  client_.settings().address_setting, "'");
  }

  Status Move(std::string_view from, std::string_view to) override {
    ARROW_ASSIGN_OR_RAISE(const std::string source, Resolve(from));
    ARROW_ASSIGN_OR_RAISE(const std::string target, Resolve(to));
    ARROW_ASSIGN_OR_RAISE(const bool renamed, Rename(source, target));
    if (renamed) return Status::OK();
    ARROW_RETURN_NOT_OK(Stat(from));
    return Status::IOError("HDFS refuses to move ", Describe(from), " to ", Describe(to));
  }

  Status MakeFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(folder));
    return AskWhether({.method = "PUT", .operation = "MKDIRS", .path = path}).status();
  }

  Status Delete(std::string_view relative, Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    return Remove(path).status();
  }

  Status DeleteFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(folder));
    if (path.empty()) return Status::Invalid("Aglet does not empty the whole file system ", uri_);
    return Remove(path, {{"recursive", "true"}}).status();
  }

 private:
  Result<std::string> Resolve(std::string_view relative) const {
    ARROW_RETURN_NOT_OK(CheckInside(uri_, relative));
    return JoinPath(root_, relative);
  }

  Status Ask(const WebHdfsRequest& request, const std::function<void(const Json&)>& take) try {
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response, client_.Call(request));
    take(Json::parse(response.body));
    return Status::OK();
  } catch (const Json::exception&) {
    return client_.NotWebHdfs("something else than JSON");
  }

  Result<bool> AskWhether(const WebHdfsRequest& request) {
    bool answer = false;
    ARROW_RETURN_NOT_OK(Ask(request, [&](const Json& reply) { answer = reply.at("boolean"); }));
    return answer;
  }

  // False if there is no `from`, or there is a `to` already.
  Result<bool> Rename(const std::string& from, const std::string& to) {
    return AskWhether(
        {.method = "PUT", .operation = "RENAME", .path = from, .parameters = {{"destination", "/" + to}}});
  }

  // Returns whether it was there.
  Result<bool> Remove(const std::string& path, HttpFields parameters = {}) {
    return AskWhether({.method = "DELETE", .operation = "DELETE", .path = path, .parameters = std::move(parameters)});
  }

  Result<std::string> Fetch(const std::string& path, int64_t offset, int64_t size) {
    ARROW_ASSIGN_OR_RAISE(
        HttpResponse response,
        client_.Call({.operation = "OPEN",
                      .path = path,
                      .parameters = {{"offset", std::to_string(offset)}, {"length", std::to_string(size)}},
                      .any_data_node = size <= kOpeningBytes}));
    return std::move(response.body);
  }

  // Overwrites, so that it can be tried again.
  Status Send(const std::string& path, const Payload& content) {
    has_written_ = true;
    WebHdfsRequest request{.method = "PUT",
                           .operation = "CREATE",
                           .path = path,
                           .parameters = {{"overwrite", "true"}, {"createparent", "true"}},
                           .body = content,
                           .any_data_node = !content.file};
    const std::string& replication = client_.settings().replication;
    if (!replication.empty()) request.parameters.emplace_back("replication", replication);
    return client_.Call(request).status();
  }

  Status CreateWhole(std::string_view relative, const Payload& content) {
    ARROW_ASSIGN_OR_RAISE(const std::string path, Resolve(relative));
    const std::string temporary = TemporaryBeside(path);
    Result<bool> renamed = false;
    if (const Status sent = Send(temporary, content); sent.ok()) {
      renamed = Rename(temporary, path);
    } else {
      renamed = sent;
    }
    if (!renamed.ok()) std::ignore = Remove(temporary);
    if (!renamed.ok() || *renamed) return renamed.status();
    // Either the name is taken, or an attempt whose answer was lost has moved the file. Removing the file cannot tell
    // which, as that answer may be lost too.
    const Status left = client_.Call({.operation = "GETFILESTATUS", .path = temporary}).status();
    if (left.IsKeyError()) return Stat(relative).status();
    ARROW_RETURN_NOT_OK(left);
    ARROW_RETURN_NOT_OK(Remove(temporary));
    return Status::AlreadyExists(Describe(relative), " already exists");
  }

  const std::string uri_;
  const std::string root_;
  WebHdfsClient client_;
  std::atomic<bool> has_written_ = false;  // a reader removes nothing
};

}  // namespace

Result<std::shared_ptr<Storage>> OpenHdfsStorage(Location location, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(HdfsSettings settings, HdfsSettings::From(location, options));
  location.authority = settings.authority;
  return std::make_shared<HdfsStorage>(location, std::move(settings));
}

}  // namespace aglet
