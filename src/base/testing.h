// Helpers for unit tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <stdexcept>
#include <utility>

#include "base/clock.h"
#include "base/result.h"

#define ASSERT_OK(expression) ASSERT_EQ((expression).ToString(), "OK")

namespace aglet {

// The value, or else the test fails with the error.
template <typename T>
T Must(Result<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return std::move(result).ValueUnsafe();
}

// Matches a Status or Result that failed with `text` in its message.
MATCHER_P(FailsWith, text, "") {  // NOLINT: the names are gmock's
  const Status status = arrow::ToStatus(arg);
  *result_listener << status.ToString();
  return !status.ok() && status.message().find(text) != std::string::npos;
}

// Moves only by Sleep.
class ManualClock final : public Clock {
 public:
  TimePoint Now() const override { return TimePoint(Duration(millis_.load())); }
  void Sleep(Duration duration) override { millis_ += duration.count(); }

 private:
  std::atomic<int64_t> millis_ = SystemClock().Now().time_since_epoch().count();
};

}  // namespace aglet
