#include "base/result.h"

#include <memory>
#include <utility>

namespace aglet {
namespace {

class ConflictDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "aglet::Conflict"; }
  std::string ToString() const override { return "conflict"; }
};

}  // namespace

Status Annotate(const Status& status, std::string_view context) {
  return status.ok() ? status : status.WithMessage(context, ": ", status.message());
}

Status Conflict(std::string message) {
  return {arrow::StatusCode::IOError, std::move(message), std::make_shared<ConflictDetail>()};
}

bool IsConflict(const Status& status) { return dynamic_cast<const ConflictDetail*>(status.detail().get()) != nullptr; }

}  // namespace aglet
