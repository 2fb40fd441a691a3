#include "exec/values_source.h"

#include <utility>

namespace aglet::exec {
namespace {

class ValuesReader final : public SplitReader {
 public:
  explicit ValuesReader(RecordBatchPtr rows) : rows_(std::move(rows)) {}

  Result<Step> Next() override {
    Step step{{rows_->Slice(given_, kBatchRows)}};
    given_ += step.batch.size();
    step.finished = given_ == rows_->num_rows();
    return step;
  }

 private:
  RecordBatchPtr rows_;
  int64_t given_ = 0;
};

class ValuesSource final : public Source {
 public:
  explicit ValuesSource(RecordBatchPtr rows) : rows_(std::move(rows)) {}

  SourceTraits traits() const override { return {.bounded = true}; }
  Result<std::string> Resume(const Positions&) override { return Status::Invalid("VALUES has no position"); }
  std::string Position() const override { return {}; }
  SourceProgress Progress() const override { return {}; }

  Result<std::optional<Stage>> NextStage() override {
    if (!rows_) return std::nullopt;
    Stage stage{.estimated_rows = rows_->num_rows()};
    stage.readers.push_back(std::make_unique<ValuesReader>(std::move(rows_)));
    return std::optional(std::move(stage));
  }

 private:
  RecordBatchPtr rows_;  // until the stage takes them
};

}  // namespace

std::unique_ptr<Source> MakeValuesSource(RecordBatchPtr rows) {
  return std::make_unique<ValuesSource>(std::move(rows));
}

}  // namespace aglet::exec
