#include "connectors/mysql/row_events.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/key.h"

namespace aglet::mysql {
namespace {

Status Malformed() { return Status::Invalid("a row event is malformed"); }

std::string_view TakeName(ByteReader& reader) {
  const std::string_view name = reader.Take(reader.Packed());
  reader.Byte();
  return name;
}

bool TakeFullBitmap(ByteReader& reader, size_t bits) {
  for (; bits >= 8; bits -= 8) {
    if (reader.Byte() != 0xFF) return false;
  }
  return bits == 0 || (reader.Byte() | 0xFF << bits) % 256 == 0xFF;
}

}  // namespace

Result<RowEventDecoder> RowEventDecoder::Make(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(RowBuilder builder, RowBuilder::Make(table));
  return RowEventDecoder(table, std::move(builder));
}

RowEventDecoder::RowEventDecoder(const Table& table, RowBuilder builder)
    : table_(&table), builder_(std::move(builder)), before_(MakeRow(table)), after_(MakeRow(table)) {}

// The body is: 6 bytes of id, 2 flags, database, table, column count, a type for each, and their metadata.
Status RowEventDecoder::OnTableMap(std::string_view body, std::span<const LayoutColumn> layout) {
  ByteReader reader(body);
  const uint64_t id = reader.Integer(6);
  reader.Take(2);
  const std::string_view database = TakeName(reader);
  const std::string_view name = TakeName(reader);
  if (!reader.ok()) return Malformed();
  if (!table_->SameName(name, table_->settings.table) || !table_->SameName(database, table_->settings.database)) {
    if (table_id_ == id) table_id_.reset();
    return Status::OK();
  }
  table_id_ = id;
  if (!mapped_columns_.empty() && mapped_columns_ == reader.rest()) return Status::OK();
  mapped_columns_.clear();
  ARROW_RETURN_NOT_OK(BindColumns(reader.rest(), layout));
  mapped_columns_ = reader.rest();
  return Status::OK();
}

Status RowEventDecoder::BindColumns(std::string_view description, std::span<const LayoutColumn> layout) {
  ByteReader reader(description);
  const std::string_view types = reader.Take(reader.Packed());
  ByteReader metadata(reader.Take(reader.Packed()));
  if (types.size() != layout.size()) {
    return Status::Invalid("the rows of ", table_->Name(), " have ", types.size(), " columns, where ", layout.size(),
                           " were expected. ", kWayOn);
  }
  format_.fields.clear();
  for (size_t i = 0; i < types.size(); ++i) {
    auto code = static_cast<TypeCode>(types[i]);
    std::optional<ValueFormat> format = BinlogFormat(code, metadata);
    if (!format) {
      return Status::NotImplemented("column `", layout[i].name, "` has the unknown type ", static_cast<int>(code));
    }
    const auto column = std::ranges::find(table_->columns, layout[i].name, &MysqlColumn::name);
    if (column != table_->columns.end()) {
      if (column->binlog_code != code) {
        return Status::Invalid("column `", column->name, "` of ", table_->Name(), " is not logged as ", column->type,
                               ". ", kWayOn);
      }
      if (column->is_unsigned && format->encoding == Encoding::kSigned) format->encoding = Encoding::kUnsigned;
    }
    format_.fields.push_back({*format, static_cast<uint32_t>(column - table_->columns.begin())});
  }
  return reader.ok() && metadata.ok() ? Status::OK() : Malformed();
}

void RowEventDecoder::Add(RowKind kind, const Row& row, std::vector<Key>* keys) {
  builder_.Append(row);
  kinds_.push_back(kind);
  if (keys != nullptr) ReadKey(*table_, row, keys->emplace_back());
}

bool RowEventDecoder::IsSameRow() const {
  return std::ranges::all_of(table_->identity, [&](int column) {
    return before_[column].format == after_[column].format && before_[column].bytes == after_[column].bytes;
  });
}

// The body is: 6 bytes of id, 2 flags, extra data (not in version 1), column count, a bitmap of the columns that
// are present (two for an update), and the rows.
Status RowEventDecoder::OnRows(const Event& event, std::vector<Key>* keys) {
  ByteReader reader(event.body);
  if (reader.Integer(6) != table_id_) return Status::OK();
  if (event.type == EventType::kPartialUpdateRows) {
    return Status::NotImplemented("an update of ", table_->Name(), " is logged as a partial JSON update; set ",
                                  "binlog_row_value_options = ''. ", kWayOn);
  }
  reader.Take(2);
  if (event.type >= EventType::kWriteRows) reader.Take(reader.Integer(2) - 2);
  const size_t columns = format_.fields.size();
  if (reader.Packed() != columns || columns == 0) return Malformed();
  const bool is_update = event.type == EventType::kUpdateRows || event.type == EventType::kUpdateRowsV1;
  const bool is_insert = event.type == EventType::kWriteRows || event.type == EventType::kWriteRowsV1;
  if (!TakeFullBitmap(reader, columns) || (is_update && !TakeFullBitmap(reader, columns))) {
    return Status::Invalid("a change to ", table_->Name(), " is logged without all its columns; binlog_row_image ",
                           "must be FULL in every session. ", kWayOn);
  }
  bytes_ += std::ssize(reader.rest());
  while (!reader.rest().empty()) {
    if (!format_.Split(reader, before_) || (is_update && !format_.Split(reader, after_))) return Malformed();
    if (is_update) {
      const bool same = IsSameRow();
      Add(same ? RowKind::kUpdateBefore : RowKind::kDelete, before_, keys);
      Add(same ? RowKind::kUpdateAfter : RowKind::kInsert, after_, keys);
    } else {
      Add(is_insert ? RowKind::kInsert : RowKind::kDelete, before_, keys);
    }
  }
  return builder_.Check();
}

Result<ChangeBatch> RowEventDecoder::Finish(int64_t rows) {
  ChangeBatch batch;
  ARROW_ASSIGN_OR_RAISE(batch.rows, builder_.Finish());
  if (rows < batch.size()) batch.rows = rows == 0 ? nullptr : batch.rows->Slice(0, rows);
  kinds_.resize(rows);
  if (std::ranges::count(kinds_, RowKind::kInsert) < rows) batch.kinds = kinds_;
  kinds_.clear();
  bytes_ = 0;
  return batch;
}

}  // namespace aglet::mysql
