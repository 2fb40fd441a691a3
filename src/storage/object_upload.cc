#include "storage/object_upload.h"

#include <absl/strings/str_cat.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <deque>
#include <future>
#include <pugixml.hpp>
#include <random>

#include "storage/location.h"
#include "storage/spooled_stream.h"

namespace aglet {
namespace {

constexpr int64_t kPartBytes = 8 << 20;
constexpr size_t kPartsAtOnce = 4;
constexpr const char* kMarkHeader = "x-amz-meta-aglet-write";

// Tells the object that one call made from any other.
std::string NewMark() {
  thread_local std::random_device random;
  return absl::StrCat(random(), "-", random(), "-", random());
}

HttpFields HeadersOfNew(const BucketClient& client, const std::string& mark) {
  HttpFields headers = client.settings().encryption;
  headers.emplace_back(kMarkHeader, mark);
  return headers;
}

// The outcome of a create-if-absent, given that of its last attempt: what that ran into may be an earlier one's work.
Status Settle(BucketClient& client, const std::string& key, const std::string& mark, const Status& last) {
  if (!last.IsAlreadyExists() && !last.IsKeyError()) return last;
  const Result<HttpResponse> found = client.Call({.method = "HEAD", .key = key});
  if (!found.ok()) return found.status().IsKeyError() ? last : found.status();
  return found->Header(kMarkHeader) == mark ? Status::OK() : last;
}

class ObjectStream final : public SpooledStream {
 public:
  ObjectStream(std::shared_ptr<BucketClient> client, AbsentCondition condition, std::string key, std::string name)
      : SpooledStream(std::move(name)),
        client_(std::move(client)),
        condition_(std::move(condition)),
        key_(std::move(key)) {}

  ~ObjectStream() override {
    stop_.request_stop();
    sending_.clear();
    if (upload_id_.empty()) return;
    std::ignore = client_->Call({.method = "DELETE", .key = key_, .query = {{"uploadId", upload_id_}}});
  }

 private:
  Status OnSpooled(const FileRange& all) override {
    while (all.size - started_bytes_ >= kPartBytes) ARROW_RETURN_NOT_OK(StartPart(all));
    return Status::OK();
  }

  Status Finish(const Payload& all) override {
    if (upload_id_.empty()) return CreateObject(*client_, condition_, key_, all);
    while (started_bytes_ < all.file->size) ARROW_RETURN_NOT_OK(StartPart(*all.file));
    while (!sending_.empty()) ARROW_RETURN_NOT_OK(AwaitPart());
    const std::string body = absl::StrCat("<CompleteMultipartUpload>", parts_, "</CompleteMultipartUpload>");
    const Status completed = client_
                                 ->Call({.method = "POST",
                                         .key = key_,
                                         .query = {{"uploadId", upload_id_}},
                                         .headers = {condition_, {"content-type", "application/xml"}},
                                         .body = {body}})
                                 .status();
    const Status settled = Settle(*client_, key_, mark_, completed);
    if (settled.ok()) upload_id_.clear();
    return settled.IsKeyError() ? Status::IOError("the upload of ", key_, " was aborted by someone else") : settled;
  }

  Status Begin() {
    BucketRequest request{
        .method = "POST", .key = key_, .query = {{"uploads", ""}}, .headers = HeadersOfNew(*client_, mark_)};
    // OSS wants its header at both ends.
    if (condition_.first.starts_with("x-oss-")) request.headers.push_back(condition_);
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response, client_->Call(request));
    pugi::xml_document reply;
    reply.load_buffer(response.body.data(), response.body.size());
    upload_id_ = reply.document_element().child_value("UploadId");
    return upload_id_.empty() ? Status::IOError("the server began no upload of ", key_) : Status::OK();
  }

  Status StartPart(const FileRange& all) {
    if (upload_id_.empty()) ARROW_RETURN_NOT_OK(Begin());
    if (sending_.size() == kPartsAtOnce) ARROW_RETURN_NOT_OK(AwaitPart());
    const FileRange part{all.descriptor, started_bytes_, std::min(kPartBytes, all.size - started_bytes_)};
    started_bytes_ += part.size;
    sending_.push_back(std::async(std::launch::async, [this, part] { return SendPart(part); }));
    return Status::OK();
  }

  // Returns its element in the request that completes the upload.
  Result<std::string> SendPart(const FileRange& part) const {
    const std::string number = std::to_string(part.offset / kPartBytes + 1);
    ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                          client_->Call({.method = "PUT",
                                         .key = key_,
                                         .query = {{"partNumber", number}, {"uploadId", upload_id_}},
                                         .body = {.file = part},
                                         .stop = stop_.get_token()}));
    // Gives the space back, where the file system can.
    fallocate(part.descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, part.offset, part.size);
    return absl::StrCat("<Part><PartNumber>", number, "</PartNumber><ETag>", response.Header("etag"), "</ETag></Part>");
  }

  Status AwaitPart() {
    const Result<std::string> part = sending_.front().get();
    sending_.pop_front();
    if (part.ok()) parts_ += *part;
    return part.status();
  }

  const std::shared_ptr<BucketClient> client_;
  const AbsentCondition condition_;
  const std::string key_;
  const std::string mark_ = NewMark();
  std::string upload_id_;  // while there is one to abort
  int64_t started_bytes_ = 0;
  std::string parts_;
  std::stop_source stop_;
  std::deque<std::future<Result<std::string>>> sending_;
};

// Whether a second write under the condition is refused.
Result<bool> IsHonoured(BucketClient& client, const AbsentCondition& condition, const std::string& key) {
  Status status = CreateObject(client, condition, key, {});
  if (status.ok()) status = CreateObject(client, condition, key, {});
  if (!status.ok() && !status.IsAlreadyExists() && !status.IsNotImplemented()) return status;
  ARROW_RETURN_NOT_OK(client.Call({.method = "DELETE", .key = key}));
  return status.IsAlreadyExists();
}

}  // namespace

Result<AbsentCondition> FindAbsentCondition(BucketClient& client, const std::string& key) {
  const BucketSettings& settings = client.settings();
  // The scheme says which is likelier, but oss:// may lead to an S3 server and s3:// to OSS.
  std::array<AbsentCondition, 2> conditions{{{"if-none-match", "*"}, {"x-oss-forbid-overwrite", "true"}}};
  if (settings.is_oss) std::ranges::reverse(conditions);
  for (const AbsentCondition& condition : conditions) {
    ARROW_ASSIGN_OR_RAISE(const bool honoured, IsHonoured(client, condition, TemporaryBeside(key)));
    if (honoured) return condition;
  }
  return Status::NotImplemented(
      "the bucket '", settings.bucket, "' has no create-if-absent, without which commits are not safe: it ignores ",
      conditions[0].first,
      settings.is_oss ? ", as OSS does once versioning has been on; use a bucket without versioning"
                      : "; use a server that supports conditional writes");
}

Status CreateObject(BucketClient& client, const AbsentCondition& condition, const std::string& key,
                    const Payload& body) {
  const std::string mark = NewMark();
  BucketRequest request{.method = "PUT", .key = key, .headers = HeadersOfNew(client, mark), .body = body};
  request.headers.push_back(condition);
  return Settle(client, key, mark, client.Call(request).status());
}

std::shared_ptr<arrow::io::OutputStream> StreamObject(std::shared_ptr<BucketClient> client, AbsentCondition condition,
                                                      std::string key, std::string name) {
  return std::make_shared<ObjectStream>(std::move(client), std::move(condition), std::move(key), std::move(name));
}

}  // namespace aglet
