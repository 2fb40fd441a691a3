// Errors. Every call that can fail returns a Status or a Result, whose code is the kind that callers branch on:
//   Invalid         the script, an option or the data is wrong; running it again will not help
//   NotImplemented  valid Flink SQL or Hudi that Aglet refuses
//   IOError         a file or server failed, or is damaged
//   KeyError        the named file or object does not exist
//   AlreadyExists   create-if-absent found one
//   Cancelled       the work was told to stop
// A conflict with another writer is an IOError for which IsConflict holds.
#pragma once

#include <arrow/result.h>
#include <arrow/status.h>

#include <string>
#include <string_view>

namespace aglet {

using arrow::Result;
using arrow::Status;

// The same error with "<context>: " before its message. Success passes through.
Status Annotate(const Status& status, std::string_view context);

template <typename T>
Result<T> Annotate(Result<T> result, std::string_view context) {
  if (result.ok()) return result;
  return Annotate(result.status(), context);
}

// Another writer got there first. Nothing was committed, and doing the work again may succeed.
Status Conflict(std::string message);
bool IsConflict(const Status& status);

}  // namespace aglet
