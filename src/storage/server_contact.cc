#include "storage/server_contact.h"

#include <absl/time/time.h>

#include "base/log.h"
#include "base/outage.h"
#include "storage/backoff.h"

namespace aglet {
namespace {

constexpr Duration kFirstAnswerTimeout = std::chrono::seconds(10);
constexpr int kQuietAttempts = 6;

}  // namespace

Result<HttpResponse> ServerContact::Send(HttpRequest request) {
  if (!has_served_) request.stall_timeout = kFirstAnswerTimeout;
  ARROW_ASSIGN_OR_RAISE(HttpResponse response, SendHttp(request));
  if (absl::Time date; absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", response.Header("date"), &date, nullptr)) {
    clock_offset_ = TimePoint(Duration(absl::ToUnixMillis(date))) - SystemClock().Now();
  }
  return response;
}

Result<HttpResponse> ServerContact::Retry(const std::function<Result<HttpResponse>(bool& transient)>& attempt) {
  Backoff backoff(has_served_ ? kOutagePatience : kFirstContactPatience);
  OutageNote outage;
  for (int count = 1;; ++count) {
    bool transient = false;
    Result<HttpResponse> outcome = attempt(transient);
    if (outcome.ok() || !transient) {
      if (outcome.ok() || outcome.status().IsKeyError()) has_served_ = true;
      warned_ = false;
      return outcome;
    }
    if (count == kQuietAttempts && has_served_ && !warned_.exchange(true)) {
      Log(LogLevel::kWarning, "still trying: " + outcome.status().message());
    }
    outage.Set(outcome.status());
    if (!backoff.Wait()) {
      has_served_ = false;
      return AsOutage(outcome.status());
    }
  }
}

}  // namespace aglet
