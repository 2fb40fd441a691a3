#include "exec/transformed_source.h"

#include <deque>
#include <utility>

namespace aglet::exec {
namespace {

class TransformedReader final : public SplitReader {
 public:
  TransformedReader(std::unique_ptr<SplitReader> input, Transform& step) : input_(std::move(input)), step_(step) {}

  Result<Step> Next() override {
    if (ready_.empty()) {
      ARROW_ASSIGN_OR_RAISE(Step read, input_->Next());
      at_barrier_ = read.at_barrier;
      finished_ = read.finished;
      if (read.batch.size() > 0) {
        ARROW_RETURN_NOT_OK(step_.Apply(std::move(read.batch), [&](ChangeBatch rows) {
          ready_.push_back(std::move(rows));
          return Status::OK();
        }));
      }
    }
    Step step;
    if (!ready_.empty()) {
      step.batch = std::move(ready_.front());
      ready_.pop_front();
    }
    step.at_barrier = at_barrier_ && ready_.empty();
    step.finished = finished_ && ready_.empty();
    return step;
  }

 private:
  std::unique_ptr<SplitReader> input_;
  Transform& step_;
  std::deque<ChangeBatch> ready_;
  bool at_barrier_ = true;
  bool finished_ = false;
};

class TransformedSource final : public Source {
 public:
  TransformedSource(std::unique_ptr<Source> source, std::unique_ptr<Transform> step, SourceTraits traits)
      : source_(std::move(source)), step_(std::move(step)), traits_(traits) {}

  SourceTraits traits() const override { return traits_; }
  SourceProgress Progress() const override { return source_->Progress(); }

  Result<std::optional<Stage>> NextStage() override {
    ARROW_ASSIGN_OR_RAISE(std::optional<Stage> stage, source_->NextStage());
    if (!stage) return stage;
    for (auto& reader : stage->readers) reader = std::make_unique<TransformedReader>(std::move(reader), *step_);
    return stage;
  }

  Result<std::string> Resume(const Positions& stored) override { return source_->Resume(stored); }
  std::string Position() const override { return source_->Position(); }
  void Committed() override { source_->Committed(); }

 private:
  std::unique_ptr<Source> source_;
  std::unique_ptr<Transform> step_;
  SourceTraits traits_;
};

}  // namespace

std::unique_ptr<Source> MakeTransformedSource(std::unique_ptr<Source> source, std::unique_ptr<Transform> step,
                                              SourceTraits traits) {
  return std::make_unique<TransformedSource>(std::move(source), std::move(step), traits);
}

}  // namespace aglet::exec
