#include "exec/metadata_casts.h"

#include <arrow/array.h>

#include <utility>

#include "connectors/registry.h"
#include "exec/transformed_source.h"
#include "sql/expression_builder.h"
#include "sql/type_rules.h"

namespace aglet::exec {
namespace {

struct Cast {
  int position;
  sql::Evaluator evaluator;
};

class Caster final : public Transform {
 public:
  explicit Caster(std::vector<Cast> casts) : casts_(std::move(casts)) {}

  Status Apply(ChangeBatch batch, const Emit& emit) override {
    for (const auto& [position, evaluator] : casts_) {
      const std::string name = batch.rows->column_name(position);
      ARROW_ASSIGN_OR_RAISE(const auto values, Annotate(evaluator(*batch.rows), "column `" + name + "`"));
      ARROW_ASSIGN_OR_RAISE(batch.rows, batch.rows->SetColumn(position, arrow::field(name, values->type()), values));
    }
    return emit(std::move(batch));
  }

 private:
  std::vector<Cast> casts_;
};

}  // namespace

Result<std::unique_ptr<Source>> CastMetadata(std::unique_ptr<Source> source, const ScanRequest& request) {
  if (request.table.metadata.empty()) return source;
  const std::vector<MetadataColumn> given = MetadataAsGiven(request.table);
  const sql::ExpressionSettings settings{request.runtime.time_zone};
  std::vector<Cast> casts;
  for (int position = 0; position < std::ssize(request.columns); ++position) {
    const auto index = request.columns[position] - std::ssize(request.table.columns);
    if (index < 0) continue;
    const auto& [name, declared] = request.table.metadata[index].column;
    const SqlType& type = given[index].column.type;
    const bool rounds = sql::IsTimestamp(type) && declared.precision < type.precision;
    if (!rounds && type.ToArrow()->Equals(declared.ToArrow())) continue;
    ARROW_RETURN_NOT_OK(Annotate(sql::CheckCast(type, declared), "the METADATA column `" + name + "`"));
    ARROW_ASSIGN_OR_RAISE(const sql::Expression cast, sql::Convert(sql::ColumnAt(position, type), declared, settings));
    ARROW_ASSIGN_OR_RAISE(sql::Evaluator evaluator, sql::Compile(cast, settings.zone));
    casts.push_back({position, std::move(evaluator)});
  }
  if (casts.empty()) return source;
  const SourceTraits traits = source->traits();
  return MakeTransformedSource(std::move(source), std::make_unique<Caster>(std::move(casts)), traits);
}

}  // namespace aglet::exec
