#include "exec/final_rows.h"

#include <mutex>
#include <utility>

#include "exec/stateful/encoding.h"
#include "exec/stateful/keyed_operator.h"
#include "exec/transformed_source.h"

namespace aglet::exec {
namespace {

// Takes in every change, and passes nothing on. An entry is the number of copies, and the last of them.
class Collector final : public Transform {
 public:
  Collector(std::span<const Column> columns, std::vector<int> identity, bool is_key, int64_t memory_bytes)
      : schema_(ToArrowSchema(columns)), identity_(std::move(identity)), is_key_(is_key), store_(memory_bytes) {}

  Status Apply(ChangeBatch batch, const Emit& /*emit*/) override {
    const EncodedRows keys = EncodeColumns(*batch.rows, identity_);
    ARROW_ASSIGN_OR_RAISE(const auto kept, batch.rows->SelectColumns(OtherColumns(schema_->num_fields(), {})));
    const EncodedRows rows = EncodeRows(*kept);
    const std::lock_guard lock(mutex_);
    std::string entry;
    for (int64_t row = 0; row < batch.size(); ++row) {
      const bool retraction = IsRetraction(batch.kind(row));
      const auto [before, last] = Find(keys[row]);
      const int64_t copies = retraction ? std::max<int64_t>(before - 1, 0) : is_key_ ? 1 : before + 1;
      entries_ += (copies > 0 ? 1 : 0) - (before > 0 ? 1 : 0);
      entry = Numbers(copies);
      entry.append(retraction ? last : rows[row]);
      copies > 0 ? store_.Put(keys[row], entry) : store_.Erase(keys[row]);
    }
    return store_.status();
  }

  // Once all are in.
  Result<SplitReader::Step> Next() {
    if (ready_.empty() && entries_ > 0) {
      constexpr double kEntriesAtOnce = 1024;
      store_.Sweep(kEntriesAtOnce / static_cast<double>(store_.entries()), [&](std::string_view key) {
        // The sweep would begin again.
        if (entries_ == 0) return;
        --entries_;
        ready_.emplace_back(Find(key));
      });
      ARROW_RETURN_NOT_OK(store_.status());
    }
    RowList rows;
    while (!ready_.empty() && !rows.fills_batch()) {
      rows.Add(ready_.back().second);
      if (--ready_.back().first == 0) ready_.pop_back();
    }
    SplitReader::Step step{.finished = ready_.empty() && entries_ == 0};
    ARROW_ASSIGN_OR_RAISE(step.batch.rows, DecodeRows(schema_, rows));
    return step;
  }

 private:
  std::pair<int64_t, std::string_view> Find(std::string_view key) {
    const auto entry = store_.Get(key);
    if (!entry) return {};
    const char* in = entry->data();
    const int64_t copies = ReadInteger(in);
    return {copies, entry->substr(in - entry->data())};
  }

  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int> identity_;
  bool is_key_;
  std::mutex mutex_;  // guards the store and its count while changes come
  StateStore store_;
  int64_t entries_ = 0;  // that have not been given
  std::vector<std::pair<int64_t, std::string>> ready_;
};

class CollectorReader final : public SplitReader {
 public:
  explicit CollectorReader(Collector& collector) : collector_(collector) {}
  Result<Step> Next() override { return collector_.Next(); }

 private:
  Collector& collector_;
};

class FinalRows final : public Source {
 public:
  FinalRows(std::unique_ptr<Source> changes, std::unique_ptr<Collector> collector, bool keyed)
      : collector_(collector.get()),
        changes_(MakeTransformedSource(std::move(changes), std::move(collector))),
        keyed_(keyed) {}

  SourceTraits traits() const override { return {.bounded = true, .keyed = keyed_}; }
  Result<std::string> Resume(const Positions& stored) override { return changes_->Resume(stored); }
  std::string Position() const override { return changes_->Position(); }
  SourceProgress Progress() const override { return changes_->Progress(); }

  Result<std::optional<Stage>> NextStage() override {
    if (collector_ == nullptr) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(std::optional<Stage> stage, changes_->NextStage());
    if (!stage)
      stage.emplace().readers.push_back(std::make_unique<CollectorReader>(*std::exchange(collector_, nullptr)));
    stage->kind = StageKind::kLoad;
    return stage;
  }

 private:
  Collector* collector_;  // owned by changes_. Null once its rows are being given
  std::unique_ptr<Source> changes_;
  bool keyed_;
};

}  // namespace

std::unique_ptr<Source> MakeFinalRows(std::unique_ptr<Source> changes, std::span<const Column> columns,
                                      std::vector<int> identity, bool is_key, int64_t memory_bytes) {
  auto collector = std::make_unique<Collector>(columns, std::move(identity), is_key, memory_bytes);
  return std::make_unique<FinalRows>(std::move(changes), std::move(collector), is_key);
}

}  // namespace aglet::exec
