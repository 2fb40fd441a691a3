#include "python/messages.h"

#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "base/log.h"
#include "python/calls.h"

namespace aglet::python {
namespace {

struct Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::vector<std::pair<int, std::string>> messages;
  bool closed = false;
};

// Never destroyed: a daemon thread may wait on it while the process exits.
Queue& Waiting() {
  static auto* const kQueue = new Queue;
  return *kQueue;
}

// As `logging` numbers them.
int NumberOf(LogLevel level) { return level == LogLevel::kWarning ? 30 : level < LogLevel::kWarning ? 20 : 40; }

void Enqueue(const LogEntry& entry) {
  Queue& queue = Waiting();
  const std::lock_guard lock(queue.mutex);
  queue.messages.emplace_back(NumberOf(entry.level), entry.message);
  queue.changed.notify_all();
}

nb::list Take() {
  Queue& queue = Waiting();
  std::unique_lock lock(queue.mutex);
  const auto taken = std::exchange(queue.messages, {});
  lock.unlock();
  nb::list messages;
  for (const auto& [level, text] : taken) messages.append(nb::make_tuple(level, ToText(text)));
  return messages;
}

bool Await() {
  bool open = false;
  WithoutGil([&open, &queue = Waiting()] {
    std::unique_lock lock(queue.mutex);
    queue.changed.wait(lock, [&] { return queue.closed || !queue.messages.empty(); });
    open = !queue.closed;
  });
  return open;
}

void Close() {
  Queue& queue = Waiting();
  const std::lock_guard lock(queue.mutex);
  queue.closed = true;
  queue.changed.notify_all();
}

}  // namespace

void BindMessages(nb::module_& module) {
  SetLogHandler(Enqueue);
  module.def("take_messages", Take);
  module.def("await_messages", Await);
  module.def("close_messages", Close);
}

void DeliverMessages() {
  Queue& queue = Waiting();
  std::unique_lock lock(queue.mutex);
  if (queue.messages.empty()) return;
  lock.unlock();
  nb::module_::import_("aglet._messages").attr("deliver")();
}

}  // namespace aglet::python
