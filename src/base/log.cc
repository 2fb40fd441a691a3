#include "base/log.h"

#include <fmt/format.h>

#include <mutex>
#include <utility>

namespace aglet {
namespace {

std::mutex handler_mutex;

LogHandler& Handler() {
  static LogHandler handler;
  return handler;
}

}  // namespace

void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields) {
  const std::lock_guard lock(handler_mutex);
  if (Handler()) {
    Handler()({level, message, fields});
  } else {
    fmt::print(stderr, "{}\n", message);
  }
}

void SetLogHandler(LogHandler handler) {
  const std::lock_guard lock(handler_mutex);
  Handler() = std::move(handler);
}

}  // namespace aglet
