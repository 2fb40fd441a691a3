#include "hudi/write/stored_form.h"

#include <arrow/array.h>

#include <algorithm>

#include "hudi/format/conform.h"
#include "hudi/format/map_order.h"
#include "hudi/write/routing.h"

namespace aglet::hudi {

Result<StoredForm> StoredForm::Make(const Table& table, const WritePlan& plan, Operation operation) {
  StoredForm form(table, plan, operation);
  if (operation == Operation::kUpsert) {
    ARROW_ASSIGN_OR_RAISE(form.ordering_fields_, OrderingFields(table.config(), *plan.schema));
  }
  return form;
}

Status StoredForm::CheckOrderingValues(const ChangeBatch& batch) const {
  for (const std::string& name : ordering_fields_) {
    const auto values = batch.rows->GetColumnByName(name);
    for (int64_t row = 0; values->null_count() > 0 && row < batch.size(); ++row) {
      if (values->IsValid(row) || IsRetraction(batch.kind(row))) continue;
      if (plan_->mirrors) return LostChangeError(table_, *plan_, *batch.rows->Slice(row, 1));
      return Status::Invalid("the ordering field '", name, "' cannot be NULL");
    }
  }
  return Status::OK();
}

Result<ChangeBatch> StoredForm::Of(const ChangeBatch& batch) const {
  ChangeBatch stored{.kinds = batch.kinds};
  ARROW_ASSIGN_OR_RAISE(stored.rows, Conform(batch.rows, plan_->schema->arrow()));
  if (operation_ == Operation::kUpsert) {
    MarkDeletedRows(stored);
    ARROW_ASSIGN_OR_RAISE(stored.rows, OrderMapsAsAvro(stored.rows, table_.merge_on_read()));
  } else if (std::ranges::any_of(stored.kinds, IsRetraction)) {
    return Status::Invalid("the input updates or deletes rows, which needs 'write.operation' = 'upsert'");
  }
  ARROW_RETURN_NOT_OK(CheckOrderingValues(stored));
  return stored;
}

}  // namespace aglet::hudi
