// Messages for the person who runs Aglet. Safe from any thread. Never pass a secret.
#pragma once

#include <functional>
#include <string_view>

namespace aglet {

enum class LogLevel { kInfo, kNotice, kWarning };

// kInfo reports routine progress, kNotice a decision made for the user, kWarning something they should fix.
void Log(LogLevel level, std::string_view message);

// Replaces the handler, which is called for one message at a time. An empty one restores standard error.
using LogHandler = std::function<void(LogLevel, std::string_view)>;
void SetLogHandler(LogHandler handler);

}  // namespace aglet
