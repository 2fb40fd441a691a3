// Messages for the person who runs Aglet. Safe from any thread. Never pass a secret.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string_view>
#include <variant>

namespace aglet {

enum class LogLevel {
  kInfo,     // routine progress
  kNotice,   // a decision made for the user
  kWarning,  // something that they should fix
  kError,    // a failure, logged by whoever is the last to get its Status
};

// A fact of the message, repeated for programs to read.
struct LogField {
  std::string_view name;
  std::variant<int64_t, double, std::string_view> value;
};

struct LogEntry {
  LogLevel level = LogLevel::kInfo;
  std::string_view message;
  std::span<const LogField> fields;
};

void Log(LogLevel level, std::string_view message, std::initializer_list<LogField> fields = {});

// Replaces the handler, which is called for one entry at a time. An empty one restores standard error.
using LogHandler = std::function<void(const LogEntry&)>;
void SetLogHandler(LogHandler handler);

}  // namespace aglet
