// How native work is called from Python: without the GIL, open to Ctrl-C, and with errors as exceptions.
// Aglet's own threads never take the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "base/clock.h"
#include "base/options.h"
#include "base/result.h"

namespace aglet::python {

namespace nb = nanobind;

// The longest that a wait goes without looking for signals.
constexpr Duration kPatience{50};

// Throws the exception of the error's kind, if it is one.
void Check(const Status& status);

template <typename T>
T Check(Result<T> result) {
  Check(result.status());
  return *std::move(result);
}

// With U+FFFD for bytes that are not UTF-8.
nb::str ToText(std::string_view text);
Options ToOptions(const std::map<std::string, std::string>& entries);

void WithoutGil(const std::function<void()>& work);

// Calls `wait` without the GIL until it returns true; it should block for up to kPatience. In between, messages are
// logged and signal handlers run. What those raise is thrown.
void WaitUntil(const std::function<bool()>& wait);

// Runs `work` on a thread of its own, and waits for it. If a signal handler raises, the work is told to stop and is
// awaited first. A second signal leaves it behind, so `work` must own all that it uses, and no Python object.
void Call(std::function<Status(const std::stop_token&)> work);

template <typename T>
T CallFor(std::function<Result<T>(const std::stop_token&)> work) {
  const auto value = std::make_shared<std::optional<T>>();
  Call([value, work = std::move(work)](const std::stop_token& stop) {
    ARROW_ASSIGN_OR_RAISE(*value, work(stop));
    return Status::OK();
  });
  return **std::move(value);
}

}  // namespace aglet::python
