#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "base/result.h"
#include "storage/hdfs_settings.h"
#include "storage/server_contact.h"
#include "storage/spooled_stream.h"

namespace aglet {

struct WebHdfsRequest {
  std::string method = "GET";
  std::string operation;
  std::string path;  // from the root, without a "/" before it
  HttpFields parameters;
  std::optional<Payload> body;
  // Any DataNode can serve any file. For a small OPEN or CREATE, asking the NameNode for the best is not worth the
  // trip.
  bool any_data_node = false;
};

// WebHDFS calls to whichever NameNode is active. With Kerberos it logs in for a delegation token, and again when that
// has expired, since otherwise the NameNode would make a token for every file. Thread-safe.
class WebHdfsClient {
 public:
  explicit WebHdfsClient(HdfsSettings settings);
  ~WebHdfsClient();
  WebHdfsClient(const WebHdfsClient&) = delete;
  WebHdfsClient& operator=(const WebHdfsClient&) = delete;

  const HdfsSettings& settings() const { return settings_; }
  Duration clock_offset() const { return contact_.clock_offset(); }

  // Follows the NameNode's redirect, and tries again after what may pass, so the request may take effect twice. A
  // missing file is a KeyError. Other errors name the setting to fix, if there is one.
  Result<HttpResponse> Call(const WebHdfsRequest& request);

  // The error for an answer that is not WebHDFS's.
  Status NotWebHdfs(std::string_view answer) const;

 private:
  enum class Remedy { kNone, kWait, kOtherNameNode, kLogIn };
  struct DataNode {
    std::string url;
    std::string name_node;  // the parameter that tells it whom to ask
  };

  Result<HttpResponse> Attempt(const WebHdfsRequest& request, const HttpEndpoint& name_node, Remedy& remedy);
  Result<HttpResponse> AskNameNode(const WebHdfsRequest& request, const HttpEndpoint& name_node,
                                   const std::string& token, Remedy& remedy);
  Result<HttpResponse> AskDataNode(const WebHdfsRequest& request, std::string url, const std::string& token,
                                   Remedy& remedy);
  Result<std::string> Token(const HttpEndpoint& name_node, Remedy& remedy);
  std::string Target(const WebHdfsRequest& request, const std::string& token) const;
  Status Check(const WebHdfsRequest& request, const HttpResponse& response, const std::string& token, Remedy& remedy);
  std::string AddressAdvice() const;

  const HdfsSettings settings_;
  ServerContact contact_;
  std::atomic<size_t> active_ = 0;    // among the NameNodes
  std::atomic<bool> uses_kerberos_;   // as configured, or as a server has demanded
  std::mutex login_mutex_;            // held while a token is fetched
  std::mutex mutex_;                  // guards the rest
  std::optional<std::string> token_;  // empty if the cluster gives none
  std::optional<DataNode> data_node_;
};

}  // namespace aglet
