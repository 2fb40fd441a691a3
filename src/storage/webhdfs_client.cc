#include "storage/webhdfs_client.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "storage/kerberos.h"

namespace aglet {
namespace {

constexpr std::string_view kPrefix = "/webhdfs/v1/";

// The text at a place in a JSON body; empty if there is none.
std::string TextAt(const std::string& body, const char* object, const char* field) {
  const auto json = nlohmann::json::parse(body, nullptr, /*allow_exceptions=*/false);
  const bool is_there = json.contains(object) && json[object].contains(field) && json[object][field].is_string();
  return is_there ? json[object][field].get<std::string>() : "";
}

template <typename T>
T Locked(std::mutex& mutex, const T& guarded) {
  const std::lock_guard lock(mutex);
  return guarded;
}

}  // namespace

WebHdfsClient::WebHdfsClient(HdfsSettings settings)
    : settings_(std::move(settings)), uses_kerberos_(settings_.uses_kerberos) {}

// NOLINTNEXTLINE(bugprone-exception-escape): JSON is checked before it is taken
WebHdfsClient::~WebHdfsClient() {
  if (token_.value_or("").empty()) return;
  // If this fails, it expires.
  Remedy unused = Remedy::kNone;
  std::ignore = AskNameNode({.method = "PUT", .operation = "CANCELDELEGATIONTOKEN", .parameters = {{"token", *token_}}},
                            settings_.name_nodes[active_], "", unused);
}

Result<HttpResponse> WebHdfsClient::Call(const WebHdfsRequest& request) {
  return contact_.Retry([&](bool& transient) {
    const size_t count = settings_.name_nodes.size();
    size_t index = active_;
    bool logged_in = false;
    Result<HttpResponse> outcome;
    for (size_t tried = 0; tried < count;) {
      Remedy remedy = Remedy::kNone;
      outcome = Attempt(request, settings_.name_nodes[index], remedy);
      transient = remedy == Remedy::kWait || remedy == Remedy::kOtherNameNode;
      if (remedy == Remedy::kOtherNameNode) {
        index = (index + 1) % count;
        active_ = index;
        ++tried;
      } else if (remedy != Remedy::kLogIn || std::exchange(logged_in, true)) {
        break;
      }
    }
    return outcome;
  });
}

Result<HttpResponse> WebHdfsClient::Attempt(const WebHdfsRequest& request, const HttpEndpoint& name_node,
                                            Remedy& remedy) {
  ARROW_ASSIGN_OR_RAISE(const std::string token, Token(name_node, remedy));
  if (const auto known = Locked(mutex_, data_node_); known && request.any_data_node) {
    Result<HttpResponse> response =
        AskDataNode(request, absl::StrCat(known->url, Target(request, token), "&", known->name_node), token, remedy);
    if (response.ok() || response.status().IsKeyError()) return response;
    remedy = Remedy::kNone;
    const std::lock_guard lock(mutex_);
    data_node_.reset();
  }

  ARROW_ASSIGN_OR_RAISE(HttpResponse answer, AskNameNode(request, name_node, token, remedy));
  if (answer.ok()) return request.body ? Result<HttpResponse>(NotWebHdfs("no DataNode")) : std::move(answer);
  const std::string url(answer.Header("location"));
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, AskDataNode(request, url, token, remedy));
  // A gateway, which redirects to itself, does not give this parameter.
  for (const std::string_view parameter : absl::StrSplit(url, '&')) {
    if (!parameter.starts_with("namenoderpcaddress=")) continue;
    const std::lock_guard lock(mutex_);
    data_node_ = {url.substr(0, url.find(kPrefix)), std::string(parameter)};
  }
  return response;
}

// Gives a success or a redirect.
Result<HttpResponse> WebHdfsClient::AskNameNode(const WebHdfsRequest& request, const HttpEndpoint& name_node,
                                                const std::string& token, Remedy& remedy) {
  HttpRequest http{.method = request.method, .url = name_node.Url() + Target(request, token)};
  if (uses_kerberos_ && token.empty()) {
    Result<std::string> header = NegotiateHeader(settings_.login, name_node.host);
    if (header.status().IsIOError()) remedy = Remedy::kWait;
    ARROW_RETURN_NOT_OK(Annotate(header.status(), "hdfs://" + settings_.authority));
    http.headers.emplace_back("authorization", *std::move(header));
  }
  Result<HttpResponse> response = contact_.Send(std::move(http));
  if (const Status& failure = response.status(); !failure.ok()) {
    if (failure.IsIOError()) remedy = Remedy::kOtherNameNode;
    return failure.WithMessage("hdfs://", settings_.authority, ": ", failure.message(), "; ", AddressAdvice());
  }
  if (response->status == 307) return response;
  ARROW_RETURN_NOT_OK(Check(request, *response, token, remedy));
  // A web page must not pass for a file's content.
  if (absl::StrContains(response->Header("content-type"), "text/html")) return NotWebHdfs("a web page");
  return response;
}

Result<HttpResponse> WebHdfsClient::AskDataNode(const WebHdfsRequest& request, std::string url,
                                                const std::string& token, Remedy& remedy) {
  HttpRequest http{.method = request.method, .url = std::move(url)};
  if (request.body) {
    http.headers = {{"content-type", "application/octet-stream"}};
    http.body = request.body->bytes;
    http.file_body = request.body->file;
  }
  Result<HttpResponse> response = contact_.Send(std::move(http));
  if (const Status& failure = response.status(); !failure.ok()) {
    if (failure.IsIOError()) remedy = Remedy::kWait;
    return failure.WithMessage(
        "hdfs://", settings_.authority, ": ", failure.message(),
        "; WebHDFS needs every DataNode's 'dfs.datanode.http.address' to be within reach, by name");
  }
  ARROW_RETURN_NOT_OK(Check(request, *response, token, remedy));
  return response;
}

Result<std::string> WebHdfsClient::Token(const HttpEndpoint& name_node, Remedy& remedy) {
  if (!uses_kerberos_) return std::string();
  const std::lock_guard logging_in(login_mutex_);
  if (auto token = Locked(mutex_, token_)) return *std::move(token);
  ARROW_ASSIGN_OR_RAISE(const HttpResponse response,
                        AskNameNode({.operation = "GETDELEGATIONTOKEN"}, name_node, "", remedy));
  const std::lock_guard lock(mutex_);
  token_ = TextAt(response.body, "Token", "urlString");
  return *token_;
}

std::string WebHdfsClient::Target(const WebHdfsRequest& request, const std::string& token) const {
  HttpFields query{{"op", request.operation}};
  if (!token.empty()) query.emplace_back("delegation", token);
  if (!uses_kerberos_) query.emplace_back("user.name", settings_.user);
  query.insert(query.end(), request.parameters.begin(), request.parameters.end());
  return absl::StrCat(kPrefix, UrlEncodePath(request.path), "?", UrlQuery(query));
}

Status WebHdfsClient::Check(const WebHdfsRequest& request, const HttpResponse& response, const std::string& token,
                            Remedy& remedy) {
  if (response.ok()) return Status::OK();
  const std::string name = absl::StrCat("hdfs://", settings_.authority, "/", request.path);
  const std::string exception = TextAt(response.body, "RemoteException", "exception");
  if (exception == "FileNotFoundException") return Status::KeyError(name, " does not exist");
  const std::string message = TextAt(response.body, "RemoteException", "message");
  const std::string said =
      absl::StrCat(exception, " (", absl::StrReplaceAll(message.substr(0, message.find('\n')), {{token, "***"}}), ")");
  const std::string start = absl::StrCat(request.operation, " ", name, " failed with ",
                                         exception.empty() ? absl::StrCat("HTTP ", response.status) : said);
  // One exception may come wrapped in another.
  const auto is = [&](std::string_view kind) { return absl::StrContains(said, kind); };

  if (is("StandbyException") || is("ObserverRetryOnActiveException")) {
    remedy = Remedy::kOtherNameNode;
    return Status::IOError(start, "; no NameNode is active: ", AddressAdvice());
  }
  if (is("InvalidToken") || (exception.empty() && (response.status == 401 || response.status == 403))) {
    remedy = Remedy::kLogIn;
    if (response.status == 401 && absl::StartsWithIgnoreCase(response.Header("www-authenticate"), "negotiate")) {
      uses_kerberos_ = true;
    }
    const std::lock_guard lock(mutex_);
    if (token_ == token) token_.reset();
    return Status::Invalid(start, "; check the Kerberos ticket or 'security.kerberos.login.keytab', and ",
                           AddressAdvice());
  }
  if (is("AccessControlException") || is("SecurityException")) {
    return Status::Invalid(start, "; change the folder's permissions, or the user: ",
                           uses_kerberos_ ? "'security.kerberos.login.principal', or kinit" : "HADOOP_USER_NAME");
  }
  if (exception.empty() && response.status < 500) {
    remedy = Remedy::kOtherNameNode;
    return NotWebHdfs(absl::StrCat("HTTP ", response.status));
  }
  // A bare IOException is how a DataNode reports trouble between the cluster's nodes.
  if (response.status >= 500 || is("RetriableException") || is("SafeModeException") || is("ConnectException") ||
      is("TimeoutException") || is("EOFException") || is("BlockMissingException") || exception == "IOException") {
    remedy = Remedy::kWait;
  }
  return Status::IOError(start, exception.empty() ? "; " + AddressAdvice() : "");
}

Status WebHdfsClient::NotWebHdfs(std::string_view answer) const {
  return Status::IOError("hdfs://", settings_.authority, " answers with ", answer, ", so WebHDFS is off or elsewhere; ",
                         "set 'dfs.webhdfs.enabled' to true on the cluster, and ", AddressAdvice());
}

std::string WebHdfsClient::AddressAdvice() const {
  const auto authority = [](std::string* out, const HttpEndpoint& server) { out->append(server.Authority()); };
  return absl::StrCat("check that '", settings_.address_setting, "' gives the NameNode's web server (tried ",
                      absl::StrJoin(settings_.name_nodes, ", ", authority),
                      "), in hdfs-site.xml under HADOOP_CONF_DIR ", "or as the option 'hadoop.",
                      settings_.address_setting, "'");
}

}  // namespace aglet
