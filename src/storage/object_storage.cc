#include "storage/object_storage.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <absl/time/time.h>
#include <openssl/evp.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "storage/bucket_client.h"
#include "storage/move.h"
#include "storage/object_upload.h"
#include "storage/remote_file.h"

namespace aglet {
namespace {

// The most that a listing gives and a deletion takes. Unasked, OSS lists a tenth of that.
constexpr int kPageKeys = 1000;

TimePoint ParseTime(std::string_view format, std::string_view text) {
  absl::Time time;
  absl::ParseTime(format, text, &time, nullptr);
  return TimePoint(Duration(absl::ToUnixMillis(time)));
}

std::string Md5Base64(std::string_view bytes) {
  std::string digest(16, '\0');
  EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()), nullptr, EVP_md5(), nullptr);
  return absl::Base64Escape(digest);
}

// One answer to a listing. Its entries are named by their whole keys.
struct Page {
  std::vector<FileEntry> entries;
  std::string next;  // empty if it is the last
};

class ObjectStorage final : public Storage, public FileMover {
 public:
  ObjectStorage(const Location& location, BucketSettings settings)
      : uri_(location.Uri()),
        root_(location.path),
        client_(
            std::make_shared<BucketClient>(std::move(settings), Location{location.scheme, location.authority}.Uri())) {}

  const std::string& location() const override { return uri_; }
  StorageTraits traits() const override { return {.remote = true}; }
  Duration clock_offset() const override { return client_->clock_offset(); }

  // One request gives the size and the end, where Parquet begins to read.
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(path));
    ARROW_ASSIGN_OR_RAISE(HttpResponse end,
                          client_->Call({.key = key, .headers = {{"range", absl::StrCat("bytes=-", kOpeningBytes)}}}));
    int64_t size = std::ssize(end.body);
    if (end.status == 206 && !absl::SimpleAtoi(BaseName(end.Header("content-range")), &size)) return Garbled();
    const auto fetch = [client = client_, key](int64_t offset, int64_t count) -> Result<std::string> {
      const std::string range = absl::StrCat("bytes=", offset, "-", offset + count - 1);
      ARROW_ASSIGN_OR_RAISE(HttpResponse response, client->Call({.key = key, .headers = {{"range", range}}}));
      // OSS answers a range that no longer fits with the whole object.
      return response.status == 206 ? std::move(response.body) : std::string();
    };
    return MakeRemoteFile({Describe(path), size, size - std::ssize(end.body), std::move(end.body), fetch});
  }

  Result<std::string> Read(std::string_view path) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(path));
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, client_->Call({.key = key}));
    return std::move(response.body);
  }

  Result<FileEntry> Stat(std::string_view path) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(path));
    FileEntry entry{.name = std::string(BaseName(key))};
    Status not_a_file;
    if (!key.empty()) {
      const Result<HttpResponse> object = client_->Call({.method = "HEAD", .key = key});
      if (object.ok() && absl::SimpleAtoi(object->Header("content-length"), &entry.size)) {
        entry.modified = ParseTime("%a, %d %b %Y %H:%M:%S GMT", object->Header("last-modified"));
        return entry;
      }
      not_a_file = object.ok() ? Garbled() : object.status();
    }
    // This also tells what is wrong with the bucket or the key, which the answer to HEAD cannot.
    ARROW_ASSIGN_OR_RAISE(const Page page, ListPage(PrefixOf(key), {}, "", 1));
    if (page.entries.empty()) ARROW_RETURN_NOT_OK(not_a_file);
    entry.is_folder = true;
    return entry;
  }

  Result<std::vector<FileEntry>> List(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(folder));
    const std::string prefix = PrefixOf(key);
    std::vector<FileEntry> entries;
    Page page;
    do {
      ARROW_ASSIGN_OR_RAISE(page, ListPage(prefix, {{"delimiter", "/"}}, page.next));
      for (FileEntry& entry : page.entries) {
        entry.name = std::string(absl::StripSuffix(absl::StripPrefix(entry.name, prefix), "/"));
        if (!entry.name.empty() && !IsHidden(entry.name)) entries.push_back(std::move(entry));
      }
    } while (!page.next.empty());
    std::ranges::sort(entries, {}, &FileEntry::name);
    return entries;
  }

  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    ARROW_ASSIGN_OR_RAISE(std::string key, KeyToWrite(path));
    return StreamObject(client_, *condition_, std::move(key), Describe(path));
  }

  Status CreateIfAbsent(std::string_view path, std::string_view content, Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyToWrite(path));
    return CreateObject(*client_, *condition_, key, {content});
  }

  Status Replace(std::string_view path, std::string_view content, Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyToWrite(path));
    return Put(key, content);
  }

  Status Move(std::string_view from, std::string_view to) override {
    ARROW_ASSIGN_OR_RAISE(const std::string source, KeyOf(from));
    ARROW_ASSIGN_OR_RAISE(std::string target, KeyOf(to));
    const BucketSettings& settings = client_->settings();
    BucketRequest copy{.method = "PUT", .key = std::move(target), .headers = settings.encryption};
    copy.headers.emplace_back(kCopySourceHeader, absl::StrCat("/", settings.bucket, "/", UrlEncodePath(source)));
    const Status copied = client_->Call(copy).status();
    if (copied.IsKeyError()) return Status::KeyError(Describe(from), " does not exist");
    ARROW_RETURN_NOT_OK(copied);
    return Delete(from, Durability::kSynced);
  }

  Status MakeFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyToWrite(folder));
    return key.empty() ? Status::OK() : Put(PrefixOf(key), "");
  }

  Status Delete(std::string_view path, Durability /*durability*/) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(path));
    if (key.empty()) return Status::Invalid(uri_, " is not a file");
    const Status deleted = client_->Call({.method = "DELETE", .key = key}).status();
    return deleted.IsKeyError() ? Status::OK() : deleted;
  }

  Status DeleteFolder(std::string_view folder) override {
    ARROW_ASSIGN_OR_RAISE(const std::string key, KeyOf(folder));
    if (key.empty()) return Status::Invalid("Aglet does not empty the whole bucket ", uri_);
    Page page;
    do {
      ARROW_ASSIGN_OR_RAISE(page, ListPage(PrefixOf(key), {}, page.next));
      if (!page.entries.empty()) ARROW_RETURN_NOT_OK(DeleteAll(page.entries));
    } while (!page.next.empty());
    return Status::OK();
  }

 private:
  static std::string PrefixOf(const std::string& key) { return key.empty() ? key : key + "/"; }

  Result<std::string> KeyOf(std::string_view path) const {
    ARROW_RETURN_NOT_OK(CheckInside(uri_, path));
    return JoinPath(root_, path);
  }

  // After it has succeeded, condition_ is set for good.
  Result<std::string> KeyToWrite(std::string_view path) {
    ARROW_ASSIGN_OR_RAISE(std::string key, KeyOf(path));
    const std::lock_guard lock(mutex_);
    if (!condition_) {
      ARROW_ASSIGN_OR_RAISE(condition_, FindAbsentCondition(*client_, PrefixOf(root_)));
    }
    return key;
  }

  Status Garbled() const {
    return Status::IOError(uri_, ": the server does not answer as S3 does; check ",
                           client_->settings().endpoint_setting);
  }

  Status Put(const std::string& key, std::string_view content) {
    return client_->Call({.method = "PUT", .key = key, .headers = client_->settings().encryption, .body = {content}})
        .status();
  }

  Result<Page> ListPage(const std::string& prefix, HttpFields query, const std::string& token, int most = kPageKeys) {
    query.insert(
        query.end(),
        {{"list-type", "2"}, {"encoding-type", "url"}, {"max-keys", std::to_string(most)}, {"prefix", prefix}});
    if (!token.empty()) query.emplace_back("continuation-token", token);
    ARROW_ASSIGN_OR_RAISE(HttpResponse response, client_->Call({.query = std::move(query)}));
    pugi::xml_document document;
    const bool parsed = document.load_buffer_inplace(response.body.data(), response.body.size());
    const pugi::xml_node result = document.child("ListBucketResult");
    const bool is_encoded = std::string_view(result.child_value("EncodingType")) == "url";
    const auto decode = [&](const char* text) { return is_encoded ? UrlDecode(text) : text; };
    Page page;
    for (const pugi::xml_node& object : result.children("Contents")) {
      page.entries.push_back({.name = decode(object.child_value("Key")),
                              .size = object.child("Size").text().as_llong(),
                              .modified = ParseTime(absl::RFC3339_full, object.child_value("LastModified"))});
    }
    for (const pugi::xml_node& folder : result.children("CommonPrefixes")) {
      page.entries.push_back({.name = decode(folder.child_value("Prefix")), .is_folder = true});
    }
    const bool goes_on = result.child("IsTruncated").text().as_bool();
    if (goes_on) page.next = result.child_value("NextContinuationToken");
    // Half a listing would pass for a table with fewer files.
    if (!parsed || !result || (goes_on && page.next.empty())) return Garbled();
    return page;
  }

  Status DeleteAll(const std::vector<FileEntry>& objects) {
    pugi::xml_document document;
    pugi::xml_node list = document.append_child("Delete");
    list.append_child("Quiet").text() = "true";
    for (const FileEntry& object : objects) {
      // XML has no way to spell most control characters.
      if (std::ranges::any_of(object.name, absl::ascii_iscntrl)) {
        const Status deleted = client_->Call({.method = "DELETE", .key = object.name}).status();
        if (!deleted.IsKeyError()) ARROW_RETURN_NOT_OK(deleted);
      } else {
        list.append_child("Object").append_child("Key").text() = object.name.c_str();
      }
    }
    if (!list.child("Object")) return Status::OK();
    std::ostringstream text;
    document.save(text, "", pugi::format_raw);
    const std::string body = std::move(text).str();
    ARROW_ASSIGN_OR_RAISE(
        const HttpResponse response,
        client_->Call({.method = "POST",
                       .query = {{"delete", ""}},
                       .headers = {{"content-md5", Md5Base64(body)}, {"content-type", "application/xml"}},
                       .body = {body}}));
    document.load_buffer(response.body.data(), response.body.size());
    const pugi::xml_node error = document.document_element().child("Error");
    if (!error) return Status::OK();
    return Status::IOError("cannot delete ", error.child_value("Key"), " from the bucket '", client_->settings().bucket,
                           "': ", error.child_value("Code"));
  }

  const std::string uri_;
  const std::string root_;
  const std::shared_ptr<BucketClient> client_;
  std::mutex mutex_;
  std::optional<AbsentCondition> condition_;
};

}  // namespace

Result<std::shared_ptr<Storage>> OpenObjectStorage(const Location& location, const Options& options) {
  ARROW_ASSIGN_OR_RAISE(BucketSettings settings, BucketSettings::From(location, options));
  return std::make_shared<ObjectStorage>(location, std::move(settings));
}

}  // namespace aglet
