// An executor's side of a transaction.
//
// Hudi's readers take any file for part of the table if it has a completed instant's time in its name, and an attempt
// at a task may go on long after another has won. So no attempt writes into a partition. Each has a folder of its own
// under StagingFolder, where no reader looks, and only the files of the attempts that the driver has chosen are moved.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "hudi/write/file_target.h"

namespace aglet::hudi {

// The files of one attempt. Unless it finishes, destroying it removes them.
class StagedFiles final : public FileTarget {
 public:
  // `job` and `task` are as Delegate sent them.
  static Result<std::unique_ptr<StagedFiles>> Open(Table table, const nlohmann::json& job, const nlohmann::json& task);
  ~StagedFiles() override;

  const std::string& instant() const override { return instant_; }
  const Table& table() const override { return table_; }
  const TableSchemaPtr& schema() const override { return schema_; }
  std::string BaseFileName(std::string_view file_id) const override;
  Result<DataFileSpec> AddFile(const std::string& partition, const std::string& file_id,
                               const std::string& name) override;
  void AddStat(WriteStat stat) override;

  // Adds the files, which must be closed, to the task's result.
  Status Finish(nlohmann::json& result);

 private:
  StagedFiles(Table table, TableSchemaPtr schema, const nlohmann::json& ticket, int64_t task);

  const Table table_;
  const TableSchemaPtr schema_;
  const std::string instant_;
  const int plan_attempt_;
  const int64_t tasks_;
  const std::string folder_;
  bool finished_ = false;

  std::mutex mutex_;
  int64_t next_number_;  // for a file's sequence numbers; no other task has it
  std::vector<WriteStat> stats_;
};

// Moves staged files into their partitions, which exist, each after its marker. Only winners' files are ever named in
// such a task, so it does no harm to repeat it at any time.
Status PublishFiles(const Table& table, const nlohmann::json& task);

}  // namespace aglet::hudi
