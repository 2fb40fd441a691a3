#include "exec/saving/state_files.h"

#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/io/interfaces.h>
#include <arrow/scalar.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <deque>
#include <future>
#include <mutex>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "base/chance.h"
#include "base/parallel.h"
#include "base/parquet_errors.h"

namespace aglet::exec {
namespace {

using TakeEntries = std::function<Status(int32_t state, const RecordBatchPtr& entries)>;

constexpr size_t kLeastSavesToJoin = 16;
constexpr int kMostWriters = 16;
constexpr int64_t kLeastGrowth = 4;
constexpr int64_t kEntriesNotWorthReplacing = 100'000;
// Each writer holds a row group in memory.
constexpr int64_t kRowGroupBytes = int64_t{4} << 20;
// If Java rolls the latest commits back, the job goes on from an earlier one, whose files must still be there.
constexpr int64_t kSavesKept = 8;

// What the column `operator` holds: the operator's place in the low 16 bits, and above them shard + shards - 1.
struct ShardNumber {
  size_t step;
  size_t shard;
  size_t shards;

  int32_t Packed() const { return static_cast<int32_t>((shard + shards - 1) << 16 | step); }
  static ShardNumber Unpack(int32_t packed) {
    const size_t sum = (static_cast<uint32_t>(packed) >> 16) + 1;
    return {static_cast<uint16_t>(packed), sum - std::bit_floor(sum), std::bit_floor(sum)};
  }
};

// Two copies of a job may be at the same save.
std::string NewFileName(int64_t save) { return fmt::format("{:010}-{:016x}.parquet", save, RandomBits()); }

std::string_view SaveOf(std::string_view name) { return name.substr(0, name.find('-')); }

bool IsFileName(std::string_view name) {
  constexpr size_t kStemBytes = 27;
  return name.find_first_not_of("0123456789abcdef-") == kStemBytes && name.substr(kStemBytes) == ".parquet";
}

const std::shared_ptr<arrow::Schema>& FileSchema() {
  static const auto schema =
      arrow::schema({arrow::field("operator", arrow::int32(), false), arrow::field("key", arrow::binary(), false),
                     arrow::field("value", arrow::binary())});
  return schema;
}

int64_t BytesOf(const arrow::RecordBatch& entries) {
  int64_t bytes = 0;
  for (const auto& column : entries.column_data()) bytes += arrow::BinaryArray(column).total_values_length();
  return bytes;
}

// Gives each run of one operator's entries.
Status ReadFile(Storage& folder, const std::string& name, int64_t entries, const TakeEntries& take) {
  ARROW_ASSIGN_OR_RAISE(auto input, folder.Open(name));
  const auto read = [&]() -> Status {
    parquet::ReaderProperties properties;
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties;
    arrow_properties.set_batch_size(kBatchRows);
    arrow_properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(std::move(input), properties));
    ARROW_ASSIGN_OR_RAISE(const auto file, builder.properties(arrow_properties)->Build());
    ARROW_ASSIGN_OR_RAISE(const auto batches, file->GetRecordBatchReader());
    if (!batches->schema()->Equals(FileSchema()) || file->parquet_reader()->metadata()->num_rows() != entries) {
      return Status::IOError("it is not the file that was saved");
    }
    for (const auto& next : *batches) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr batch, next);
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr pairs, batch->RemoveColumn(0));
      const int32_t* states = batch->column_data(0)->GetValues<int32_t>(1);
      for (int64_t begin = 0, end = 0; begin < batch->num_rows(); begin = end) {
        while (end < batch->num_rows() && states[end] == states[begin]) ++end;
        ARROW_RETURN_NOT_OK(take(states[begin], pairs->Slice(begin, end - begin)));
      }
    }
    return Status::OK();
  };
  return Annotate(CatchParquet(read), folder.Describe(name));
}

}  // namespace

// Makes its file with the first entries.
class StateFiles::Writer {
 public:
  Writer(Storage& folder, File file) : folder_(folder), file_(std::move(file)) {}

  Status Write(int32_t state, const RecordBatchPtr& entries) {
    if (entries->num_rows() == 0) return Status::OK();
    return CatchParquet([&]() -> Status {
      if (!writer_) ARROW_RETURN_NOT_OK(Open());
      if (group_bytes_ >= kRowGroupBytes) {
        ARROW_RETURN_NOT_OK(writer_->NewBufferedRowGroup());
        group_bytes_ = 0;
      }
      const int64_t rows = entries->num_rows();
      group_bytes_ += BytesOf(*entries);
      file_.entries += rows;
      ARROW_ASSIGN_OR_RAISE(const auto states, arrow::MakeArrayFromScalar(arrow::Int32Scalar(state), rows));
      return writer_->WriteRecordBatch(
          *arrow::RecordBatch::Make(FileSchema(), rows, {states, entries->column(0), entries->column(1)}));
    });
  }

  // Adds the file, if there is one.
  Status Close(std::vector<File>& files) {
    if (!writer_) return Status::OK();
    ARROW_RETURN_NOT_OK(CatchParquet([&] { return writer_->Close(); }));
    ARROW_RETURN_NOT_OK(output_->Close());
    files.push_back(file_);
    return Status::OK();
  }

 private:
  Status Open() {
    ARROW_ASSIGN_OR_RAISE(output_, folder_.Create(file_.name));
    const auto properties = parquet::WriterProperties::Builder()
                                .compression(arrow::Compression::LZ4)
                                ->disable_dictionary()
                                ->enable_dictionary("operator")
                                ->disable_statistics()
                                ->disable_write_page_index()
                                ->enable_page_checksum()
                                ->build();
    return parquet::arrow::FileWriter::Open(*FileSchema(), arrow::default_memory_pool(), output_, properties)
        .Value(&writer_);
  }

  Storage& folder_;
  File file_;
  std::shared_ptr<arrow::io::OutputStream> output_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t group_bytes_ = 0;
};

// A large save goes on in several files, which take the batches in turn, each on a thread of its own. Thread-safe.
class StateFiles::Writers {
 public:
  Writers(Storage& folder, int64_t save, int threads) {
    for (int i = 0; i < std::min(threads, kMostWriters); ++i) lanes_.emplace_back(Writer(folder, {NewFileName(save)}));
  }

  Status Write(int32_t state, const RecordBatchPtr& entries) {
    const bool is_large = (bytes_ += BytesOf(*entries)) >= kRowGroupBytes && lanes_.size() > 1;
    Lane& lane = lanes_[is_large ? turns_++ % lanes_.size() : 0];
    const std::lock_guard lock(lane.mutex);
    ARROW_RETURN_NOT_OK(lane.Await());
    if (!is_large) return lane.writer.Write(state, entries);
    lane.writing = std::async(std::launch::async, &Writer::Write, &lane.writer, state, entries);
    return Status::OK();
  }

  // After the last Write.
  Status Close(std::vector<File>& files) {
    std::vector<std::vector<File>> made(lanes_.size());
    ARROW_RETURN_NOT_OK(ParallelFor(turns_ > 0 ? lanes_.size() : 1, lanes_.size(), [&](size_t i) {
      ARROW_RETURN_NOT_OK(lanes_[i].Await());
      return lanes_[i].writer.Close(made[i]);
    }));
    std::ranges::copy(std::views::join(made), std::back_inserter(files));
    return Status::OK();
  }

 private:
  struct Lane {
    Writer writer;
    std::mutex mutex;
    std::future<Status> writing;

    Status Await() { return writing.valid() ? writing.get() : Status::OK(); }
  };

  std::deque<Lane> lanes_;
  std::atomic<int64_t> bytes_ = 0;
  std::atomic<size_t> turns_ = 0;
};

StateFiles::StateFiles(std::shared_ptr<Storage> folder, std::vector<DividedState*> states, int threads)
    : folder_(std::move(folder)), states_(std::move(states)), threads_(threads) {}

Status StateFiles::Restore(const nlohmann::json& manifest) {
  if (!manifest.is_null()) {
    saves_ = manifest.at("saves");
    for (const auto& file : manifest.at("files")) files_.push_back({file.at("name"), file.at("entries")});
    for (const auto& file : manifest.at("retired")) retired_.push_back({file.at("name"), file.at("save")});
  }
  // Only files that are there now are ever taken for leftovers. Another copy of the job may yet commit one of them, but
  // then this copy never commits, and never sweeps.
  ARROW_ASSIGN_OR_RAISE(const auto present, folder_->List(""));
  for (const FileEntry& entry : present) {
    if (entry.is_folder) continue;  // a source's own
    if (std::ranges::count(files_, entry.name, &File::name) +
            std::ranges::count(retired_, entry.name, &Retired::name) ==
        0) {
      unwanted_.push_back(entry.name);
    }
  }
  for (const File& file : files_) {
    ARROW_RETURN_NOT_OK(ReadFile(*folder_, file.name, file.entries, [&](int32_t state, const RecordBatchPtr& entries) {
      const auto [step, shard, shards] = ShardNumber::Unpack(state);
      if (step >= states_.size() || !states_[step]->Divide(shards)) {
        return Status::IOError("it names no operator of this query");
      }
      return states_[step]->shards()[shard]->Restore(*entries);
    }));
  }
  return Status::OK();
}

Result<nlohmann::json> StateFiles::Save() {
  ++saves_;
  int64_t stored = 0;
  int64_t current = 0;
  for (const File& file : files_) stored += file.entries;
  for (DividedState* state : states_) {
    for (const OperatorState* shard : state->shards()) current += shard->entries();
  }
  ARROW_RETURN_NOT_OK(
      Append(/*all=*/stored > 2 * current + kEntriesNotWorthReplacing, current < kBatchRows ? 1 : threads_));
  ARROW_RETURN_NOT_OK(JoinNewest());
  std::erase_if(retired_, [&](const Retired& file) {
    const bool expired = file.save + kSavesKept <= saves_;
    if (expired) unwanted_.push_back(file.name);
    return expired;
  });

  nlohmann::json manifest{{"saves", saves_}, {"files", nlohmann::json::array()}, {"retired", nlohmann::json::array()}};
  for (const auto& [name, entries] : files_) {
    manifest["files"].push_back({{"name", name}, {"entries", entries}});
  }
  for (const auto& [name, save] : retired_) manifest["retired"].push_back({{"name", name}, {"save", save}});
  return manifest;
}

Status StateFiles::Append(bool all, int threads) {
  if (all) Retire(0);
  std::vector<std::pair<int32_t, OperatorState*>> numbered;
  for (size_t step = 0; step < states_.size(); ++step) {
    const std::vector<OperatorState*> shards = states_[step]->shards();
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      numbered.emplace_back(ShardNumber{step, shard, shards.size()}.Packed(), shards[shard]);
    }
  }
  Writers writers(*folder_, saves_, threads);
  ARROW_RETURN_NOT_OK(ParallelFor(threads, numbered.size(), [&](size_t i) {
    return numbered[i].second->Export(all, std::bind_front(&Writers::Write, &writers, numbered[i].first));
  }));
  return writers.Close(files_);
}

// An entry is rewritten only into a file several times as large as its own save, and so only a few times.
Status StateFiles::JoinNewest() {
  size_t count = 0;
  size_t saves = 0;
  int64_t total = 0;
  int64_t largest = 0;
  for (auto file = files_.rbegin(); file != files_.rend();) {
    int64_t entries = 0;
    for (const auto save = SaveOf(file->name); file != files_.rend() && SaveOf(file->name) == save; ++file) {
      entries += file->entries;
    }
    total += entries;
    largest = std::max(largest, entries);
    if (++saves >= kLeastSavesToJoin && largest * kLeastGrowth <= total) count = file - files_.rbegin();
  }
  if (count == 0) return Status::OK();
  Writer writer(*folder_, {NewFileName(saves_)});
  for (const File& file : std::span(files_).last(count)) {
    ARROW_RETURN_NOT_OK(ReadFile(*folder_, file.name, file.entries, std::bind_front(&Writer::Write, &writer)));
  }
  Retire(files_.size() - count);
  return writer.Close(files_);
}

void StateFiles::Retire(size_t first_file) {
  for (size_t i = first_file; i < files_.size(); ++i) retired_.push_back({files_[i].name, saves_});
  files_.resize(first_file);
}

void StateFiles::Sweep() {
  std::erase_if(unwanted_, [&](const std::string& name) {
    // The names may come from a damaged manifest, or from a folder that holds something else.
    if (!IsFileName(name) || std::ranges::count(files_, name, &File::name) > 0) return true;
    return folder_->Delete(name, Durability::kUnsynced).ok();
  });
}

}  // namespace aglet::exec
