#include "connectors/datagen/datagen_source.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <random>
#include <thread>
#include <utility>

#include "base/known_options.h"
#include "connectors/datagen/declared_options.h"
#include "connectors/datagen/field_generator.h"

namespace aglet::datagen {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr int64_t kDefaultRowsPerSecond = 10'000;
constexpr Duration kPause{20};  // when the rate allows no row yet
// Fewer rows than this, in all or in a second, are made by one reader, and so come in order.
constexpr int64_t kRowsPerReader = 100'000;

// What the readers of a source share.
struct Recipe {
  std::shared_ptr<arrow::Schema> schema;
  std::vector<FieldGenerator> fields;
  int64_t batch_rows = kBatchRows;
  std::atomic<int64_t> rows_made = 0;
};

// One reader's part of a stage.
struct Share {
  int64_t first_row = 0;
  int64_t rows = INT64_MAX;
  double rows_per_second = 0;
  Seconds head_start{0};
  Seconds lifetime = Seconds::max();
};

class Reader final : public SplitReader {
 public:
  Reader(Recipe& recipe, const Share& share, uint64_t seed) : recipe_(recipe), share_(share), random_(seed) {}

  Result<Step> Next() override {
    const Seconds elapsed = std::chrono::steady_clock::now() - start_;
    const double allowed =
        std::ceil(share_.rows_per_second * (std::min(elapsed, share_.lifetime) + share_.head_start).count());
    const double due = std::clamp(allowed - static_cast<double>(made_), 0.0, static_cast<double>(recipe_.batch_rows));
    const Draw draw{share_.first_row + made_, std::min(static_cast<int64_t>(due), share_.rows - made_), random_};
    Step step;
    if (draw.rows > 0) {
      arrow::ArrayVector columns;
      for (const FieldGenerator& field : recipe_.fields) {
        ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), field.generate(draw));
      }
      step.batch.rows = arrow::RecordBatch::Make(recipe_.schema, draw.rows, std::move(columns));
      made_ += draw.rows;
      recipe_.rows_made += draw.rows;
    }
    step.finished = made_ == share_.rows || elapsed >= share_.lifetime;
    // Also after a short batch, so that a high rate is met with full batches and not by spinning.
    if (!step.finished && draw.rows < recipe_.batch_rows) std::this_thread::sleep_for(kPause);
    return step;
  }

 private:
  Recipe& recipe_;
  Share share_;
  Random random_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int64_t made_ = 0;
};

class DatagenSource final : public Source {
 public:
  Status Open(const ScanRequest& request) {
    const TableDefinition& table = request.table;
    const Options& options = table.options;
    name_ = "datagen:" + table.name;
    threads_ = request.runtime.threads;
    backlog_ = request.commit_interval;
    ARROW_ASSIGN_OR_RAISE(rows_per_second_, options.GetInt("rows-per-second", kDefaultRowsPerSecond, 1));
    if (options.Find("number-of-rows")) {
      ARROW_ASSIGN_OR_RAISE(rows_, options.GetInt("number-of-rows", 0, 0));
    }
    FieldOptions field_options{options, request.runtime.clock, request.runtime.time_zone};
    std::vector<FieldGenerator> fields;
    for (const Column& column : table.columns) {
      ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), MakeFieldGenerator(column.name, column.type, field_options));
      if (const auto rows = fields.back().rows) rows_ = std::min(rows_.value_or(INT64_MAX), *rows);
      keyed_ |= fields.back().unique && std::ranges::count(table.primary_key, column.name) > 0;
    }
    std::vector<std::string_view> known = OptionNames(DeclaredOptions());
    std::erase_if(known, [](std::string_view name) { return name.starts_with(kAnyField); });
    known.insert(known.end(), field_options.known_keys.begin(), field_options.known_keys.end());
    ARROW_RETURN_NOT_OK(RejectUnknownOptions(options, known));
    if (request.batch_mode && !rows_)
      return Status::Invalid("in batch mode, datagen needs 'number-of-rows' or a sequence");

    std::vector<Column> columns;
    int64_t bytes_per_row = 1;
    for (const int index : request.columns) {
      columns.push_back(table.columns[index]);
      recipe_.fields.push_back(fields[index]);
      bytes_per_row += fields[index].bytes_per_row;
    }
    recipe_.schema = ToArrowSchema(columns);
    recipe_.batch_rows = std::clamp<int64_t>(kBatchBytes / bytes_per_row, 1, kBatchRows);
    return Status::OK();
  }

  SourceTraits traits() const override { return {.bounded = rows_.has_value(), .keyed = keyed_}; }

  // Random rows have no place to go on from.
  Result<std::string> Resume(const Positions&) override { return name_; }
  std::string Position() const override { return R"({"version":1})"; }

  Result<std::optional<Stage>> NextStage() override {
    const bool first = !std::exchange(started_, true);
    if (rows_ && !first) return std::nullopt;
    Stage stage{rows_ ? StageKind::kLoad : first ? StageKind::kBacklog : StageKind::kLive};
    stage.estimated_rows = rows_;
    const int64_t readers =
        std::clamp<int64_t>(std::min(rows_.value_or(INT64_MAX), rows_per_second_) / kRowsPerReader, 1, threads_);
    std::random_device seeds;
    for (int64_t i = 0; i < readers; ++i) {
      Share share{.rows_per_second = static_cast<double>(rows_per_second_) / static_cast<double>(readers)};
      if (rows_) {
        share.first_row = *rows_ / readers * i;
        share.rows = i + 1 < readers ? *rows_ / readers : *rows_ - share.first_row;
        share.head_start = Seconds(1);  // Flink gives each second's rows at its start
      } else if (first) {
        share.lifetime = backlog_;
      }
      stage.readers.push_back(std::make_unique<Reader>(recipe_, share, uint64_t{seeds()} << 32 | seeds()));
    }
    return std::optional(std::move(stage));
  }

  SourceProgress Progress() const override {
    if (rows_.value_or(0) == 0) return {};
    return {.loaded_fraction = static_cast<double>(recipe_.rows_made) / static_cast<double>(*rows_)};
  }

 private:
  std::string name_;
  Recipe recipe_;
  std::optional<int64_t> rows_;
  int64_t rows_per_second_ = 0;
  int threads_ = 1;
  Duration backlog_{0};
  bool keyed_ = false;
  bool started_ = false;
};

}  // namespace

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  auto source = std::make_unique<DatagenSource>();
  ARROW_RETURN_NOT_OK(source->Open(request));
  return source;
}

}  // namespace aglet::datagen
