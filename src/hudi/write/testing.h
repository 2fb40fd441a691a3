// A small table and its model, for testing writers and services.
#pragma once

#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/io/interfaces.h>

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/scratch.h"
#include "base/testing.h"
#include "hudi/read/table_scan.h"
#include "hudi/write/table_writer.h"

namespace aglet::hudi {

struct TestRow {
  int64_t id = 0;
  std::string part;
  int64_t ts = 0;
  std::optional<std::string> note;

  auto operator<=>(const TestRow&) const = default;
};

inline void PrintTo(const TestRow& row, std::ostream* out) {
  *out << row.id << '/' << row.part << '@' << row.ts << ':' << row.note.value_or("null");
}

using TestChanges = std::vector<std::pair<RowKind, TestRow>>;

inline TableDeclaration TestDeclaration(TableType type, int version = 6) {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  return {.name = "t",
          .columns = {{"id", {TypeKind::kBigInt}}, {"part", text}, {"ts", {TypeKind::kBigInt}}, {"note", text}},
          .key_fields = {"id"},
          .partition_fields = {"part"},
          .type = type,
          .version = version,
          .ordering_fields = std::vector<std::string>{}};
}

inline ChangeBatch ToBatch(const TestChanges& changes) {
  arrow::Int64Builder ids;
  arrow::StringBuilder parts;
  arrow::Int64Builder times;
  arrow::StringBuilder notes;
  ChangeBatch batch;
  for (const auto& [kind, row] : changes) {
    EXPECT_TRUE((ids.Append(row.id) & parts.Append(row.part) & times.Append(row.ts) &
                 (row.note ? notes.Append(*row.note) : notes.AppendNull()))
                    .ok());
    batch.kinds.push_back(kind);
  }
  batch.rows =
      arrow::RecordBatch::Make(ToArrowSchema(TestDeclaration({}).columns), std::ssize(changes),
                               {Must(ids.Finish()), Must(parts.Finish()), Must(times.Finish()), Must(notes.Finish())});
  return batch;
}

inline TestChanges Drain(const ChangeStream& next) {
  TestChanges changes;
  for (ChangeBatch batch = Must(next()); batch.rows; batch = Must(next())) {
    const arrow::Int64Array ids(batch.rows->column_data(0));
    const arrow::StringArray parts(batch.rows->column_data(1));
    const arrow::Int64Array times(batch.rows->column_data(2));
    const arrow::StringArray notes(batch.rows->column_data(3));
    for (int64_t row = 0; row < batch.size(); ++row) {
      changes.emplace_back(batch.kind(row), TestRow{ids.Value(row), parts.GetString(row), times.Value(row),
                                                    std::optional<std::string>(notes[row])});
    }
  }
  return changes;
}

// Passes calls on, after asking `before` whether each one that writes may go ahead.
class HookedStorage final : public Storage {
 public:
  using Hook = std::function<Status(std::string_view path)>;

  HookedStorage(std::shared_ptr<Storage> inner, Hook before, StorageTraits traits)
      : inner_(std::move(inner)), before_(std::move(before)), traits_(traits) {}

  const std::string& location() const override { return inner_->location(); }
  StorageTraits traits() const override { return traits_; }
  Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) override {
    return inner_->Open(path);
  }
  Result<FileEntry> Stat(std::string_view path) override { return inner_->Stat(path); }
  Result<std::vector<FileEntry>> List(std::string_view folder) override { return inner_->List(folder); }
  Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) override {
    ARROW_RETURN_NOT_OK(before_(path));
    return inner_->Create(path);
  }
  // Tests cut no power, and are much quicker without syncing.
  Status CreateIfAbsent(std::string_view path, std::string_view content, Durability /*durability*/) override {
    ARROW_RETURN_NOT_OK(before_(path));
    return inner_->CreateIfAbsent(path, content, Durability::kUnsynced);
  }
  Status Replace(std::string_view path, std::string_view content, Durability /*durability*/) override {
    ARROW_RETURN_NOT_OK(before_(path));
    return inner_->Replace(path, content, Durability::kUnsynced);
  }
  Status MakeFolder(std::string_view folder) override { return inner_->MakeFolder(folder); }
  Status Delete(std::string_view path, Durability /*durability*/) override {
    ARROW_RETURN_NOT_OK(before_(path));
    return inner_->Delete(path, Durability::kUnsynced);
  }
  Status DeleteFolder(std::string_view folder) override {
    ARROW_RETURN_NOT_OK(before_(folder));
    return inner_->DeleteFolder(folder);
  }

 private:
  std::shared_ptr<Storage> inner_;
  Hook before_;
  StorageTraits traits_;
};

class TestTable {
 public:
  explicit TestTable(TableDeclaration declaration) : declared(std::move(declaration)) {
    SetLogHandler([](const LogEntry&) {});
  }

  std::shared_ptr<Storage> Through(HookedStorage::Hook hook = [](std::string_view) { return Status::OK(); }) const {
    return std::make_shared<HookedStorage>(Must(OpenStorage(folder_->path() + "/table")), std::move(hook), traits);
  }

  Result<std::unique_ptr<TableWriter>> OpenWriter(const std::shared_ptr<Storage>& storage,
                                                  StageKind stage = StageKind::kLive) const {
    ARROW_ASSIGN_OR_RAISE(auto writer, TableWriter::Open(storage, declared, options, runtime));
    ARROW_RETURN_NOT_OK(writer->BeginStage(stage, 1, "source"));
    return writer;
  }

  Table Open() const { return Must(Table::Open(Through())); }
  Committer NewCommitter() const { return Must(OpenForWriting(Through(), runtime)); }

  // Sorted, and with any duplicates.
  std::vector<TestRow> Rows() const {
    const Table table = Open();
    const TableSchemaPtr schema = Must(table.Schema());
    std::vector<TestRow> rows;
    for (const auto& [kind, row] :
         Drain(Must(TableScan::Plan(table, schema, {schema->arrow()}, runtime))->NewStream())) {
      rows.push_back(row);
    }
    std::ranges::sort(rows);
    return rows;
  }

  // The data files that belong to no committed slice.
  std::vector<std::string> StrayFiles() const {
    const Table table = Open();
    std::set<std::string> names;
    for (const PartitionListing& partition : Must(ListPartitions(table.storage(), 1))) {
      for (const FileEntry& file : partition.files) names.insert(file.name);
    }
    names.erase(std::string(kPartitionMetadataName));
    for (const FileGroup& group : Must(table.AllGroups(1))) {
      for (const FileSlice& slice : group.slices) {
        if (slice.base_file) names.erase(slice.base_file->name);
        for (const LogFile& log : slice.log_files) names.erase(log.name);
      }
    }
    return {names.begin(), names.end()};
  }

  TableDeclaration declared;
  WriteOptions options;
  StorageTraits traits;  // what the storage passes for
  ManualClock clock;
  Runtime runtime{.threads = 2, .clock = &clock};

 private:
  std::unique_ptr<ScratchFolder> folder_ = Must(ScratchFolder::Make());
};

inline Status WriteAndCommit(TableWriter& writer, const TestChanges& changes, const std::string& position = "") {
  ARROW_RETURN_NOT_OK(writer.Write(0, ToBatch(changes)));
  return writer.Commit(position.empty() ? std::nullopt : std::optional(NamedPosition{"source", position})).status();
}

}  // namespace aglet::hudi
