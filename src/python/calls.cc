#include "python/calls.h"

#include <pthread.h>

#include <csignal>
#include <future>
#include <thread>

#include "base/outage.h"
#include "python/activity.h"
#include "python/messages.h"

namespace aglet::python {
namespace {

const char* ExceptionFor(const Status& status) {
  if (IsConflict(status)) return "ConflictError";
  if (IsOutage(status)) return "OutageError";
  switch (status.code()) {
    case arrow::StatusCode::Invalid: return "InvalidError";
    case arrow::StatusCode::NotImplemented: return "UnsupportedError";
    case arrow::StatusCode::IOError: return "InputOutputError";
    case arrow::StatusCode::KeyError: return "NotFoundError";
    case arrow::StatusCode::AlreadyExists: return "AlreadyExistsError";
    case arrow::StatusCode::Cancelled: return "CancelledError";
    default: return "Error";
  }
}

// Python ends a daemon thread that asks for the GIL during shutdown by unwinding its stack, which would abort the
// process in nanobind's frames. The thread sleeps instead, as it does from Python 3.14 on.
void TakeGil(PyThreadState* state) {
  struct SleepIfUnwound {
    ~SleepIfUnwound() {
      if (!returned) std::this_thread::sleep_until(std::chrono::steady_clock::time_point::max());
    }
    bool returned = false;
  } guard;
  PyEval_RestoreThread(state);
  guard.returned = true;
}

class Worker final : public Activity {
 public:
  explicit Worker(std::function<Status(const std::stop_token&)> work) {
    std::promise<Status> promise;
    result_ = promise.get_future();
    // The thread and all that it starts leave signals to Python's threads, so that none breaks their system calls.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    const std::unique_ptr<sigset_t, void (*)(sigset_t*)> restore(
        &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
    std::thread([promise = std::move(promise), work = std::move(work), stop = stop_.get_token()]() mutable {
      try {
        // What the work holds is freed before the caller goes on.
        Status status = std::exchange(work, nullptr)(stop);
        promise.set_value(std::move(status));
      } catch (...) {
        promise.set_exception(std::current_exception());
      }
    }).detach();
  }

  void Stop() override { stop_.request_stop(); }
  bool ended() const override { return Await(Duration::zero()); }
  bool Await(Duration longest) const { return result_.wait_for(longest) == std::future_status::ready; }
  const Status& result() const { return result_.get(); }

 private:
  std::stop_source stop_;
  std::shared_future<Status> result_;
};

}  // namespace

void Check(const Status& status) {
  if (status.ok()) return;
  const nb::object type = nb::module_::import_("aglet.errors").attr(ExceptionFor(status));
  PyErr_SetObject(type.ptr(), ToText(status.message()).ptr());
  throw nb::python_error();
}

nb::str ToText(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

Options ToOptions(const std::map<std::string, std::string>& entries) {
  Options options;
  for (const auto& [key, value] : entries) options.Set(key, value);
  return options;
}

void WithoutGil(const std::function<void()>& work) {
  PyThreadState* const state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (const std::exception&) {
    failure = std::current_exception();
  }
  TakeGil(state);
  if (failure) std::rethrow_exception(failure);
}

void WaitUntil(const std::function<bool()>& wait) {
  for (bool done = false; !done;) {
    WithoutGil([&] { done = wait(); });
    if (!IsLeftBehind()) DeliverMessages();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

void Call(std::function<Status(const std::stop_token&)> work) {
  if (IsLeftBehind()) Check(Status::Cancelled("the interpreter is exiting"));
  const auto worker = MakeActivity<Worker>(std::move(work));
  const auto wait = [&] { return worker->Await(kPatience); };
  try {
    WaitUntil(wait);
  } catch (const nb::python_error&) {
    WithoutGil([&] { worker->Stop(); });
    try {
      WaitUntil(wait);
    } catch (const nb::python_error&) {
      new std::shared_ptr<Worker>(worker);  // so that the interpreter's exit still waits for it
      throw;
    }
    throw;
  }
  Check(worker->result());
}

}  // namespace aglet::python
