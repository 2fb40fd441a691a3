#include "connectors/mysql/row_events.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/key.h"
#include "connectors/mysql/schema/describe.h"

namespace aglet::mysql {
namespace {

Status Malformed() { return Status::Invalid("a row event is malformed"); }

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

Status RowEventDecoder::OnTableMap(std::string_view columns, std::span<const LayoutColumn> layout) {
  if (!mapped_columns_.empty() && mapped_columns_ == columns) return Status::OK();
  mapped_columns_.clear();
  ARROW_RETURN_NOT_OK(BindColumns(columns, layout));
  mapped_columns_ = columns;
  return Status::OK();
}

Status RowEventDecoder::BindColumns(std::string_view description, std::span<const LayoutColumn> layout) {
  ByteReader reader(description);
  const std::string_view types = reader.Take(reader.Packed());
  ByteReader metadata(reader.Take(reader.Packed()));
  if (types.size() < layout.size() || types.size() > layout.size() + table_->hash_columns) {
    return Status::Invalid("the rows of ", table_->Name(), " have ", types.size(), " columns, where ", layout.size(),
                           " were expected. ", kWayOn);
  }
  const LayoutColumn hash{.name = "a hidden hash"};
  format_.fields.clear();
  json_cells_.clear();
  before_ = after_ = MakeRow(*table_);
  for (size_t i = 0; i < types.size(); ++i) {
    const LayoutColumn& logged = i < layout.size() ? layout[i] : hash;
    const size_t cell = std::ranges::find(table_->columns, logged.name, &MysqlColumn::name) - table_->columns.begin();
    const bool is_read = cell < table_->columns.size();
    const MysqlColumn column = is_read ? table_->columns[cell] : ToMysqlColumn(logged);
    auto code = static_cast<TypeCode>(types[i]);
    std::optional<ValueFormat> format = BinlogFormat(code, metadata, column.precision);
    if (!format)
      return Status::NotImplemented("column `", column.name, "` has the unknown type ", static_cast<int>(code));
    if (is_read) {
      // MariaDB logs a VECTOR as a VARBINARY.
      if (column.binlog_code != code && (column.family != Family::kVector || code != TypeCode::kVarchar)) {
        return Status::Invalid("column `", column.name, "` of ", table_->Name(), " is not logged as ", column.type,
                               ". ", kWayOn);
      }
      if (column.is_unsigned && format->encoding == Encoding::kSigned) format->encoding = Encoding::kUnsigned;
    }
    if (code == TypeCode::kJson) json_cells_.push_back(cell);
    format_.fields.push_back({*format, static_cast<uint32_t>(cell)});
  }
  return reader.ok() && metadata.ok() ? Status::OK() : Malformed();
}

inline Status RowEventDecoder::SplitRow(ByteReader& reader, Row& row) const {
  const size_t available = reader.rest().size();
  if (!format_.Split(reader, row)) return Malformed();
  const size_t bytes = available - reader.rest().size();
  return bytes > kMaxRowBytes ? RowTooLarge(*table_, bytes) : Status::OK();
}

// The new row starts with its options. If the first is set, a bit for each JSON column follows, which says that the
// column holds changes to the old row's document.
Status RowEventDecoder::SplitPartialUpdate(ByteReader& reader) {
  static constexpr ValueFormat kText;
  const std::string_view partial = reader.Take((reader.Packed() & 1) != 0 ? (json_cells_.size() + 7) / 8 : 0);
  ARROW_RETURN_NOT_OK(SplitRow(reader, after_));
  changed_json_.resize(table_->columns.size());
  for (size_t i = 0; i < json_cells_.size() && !partial.empty(); ++i) {
    const uint32_t cell = json_cells_[i];
    if ((partial[i / 8] >> i % 8 & 1) == 0 || cell == table_->columns.size() || after_[cell].format == nullptr)
      continue;
    std::string& text = changed_json_[cell];
    text.clear();
    if (!AppendChangedJsonText(before_[cell].bytes, after_[cell].bytes, table_->json_style, text)) {
      return Status::Invalid("a partial update of column `", table_->columns[cell].name, "` of ", table_->Name(),
                             " does not fit its document. ", kWayOn);
    }
    after_[cell] = {&kText, text};
  }
  return Status::OK();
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
  reader.Take(8);
  if (event.type >= EventType::kWriteRows) reader.Take(reader.Integer(2) - 2);
  const size_t columns = format_.fields.size();
  if (reader.Packed() != columns || columns == 0) return Malformed();
  const bool is_partial = event.type == EventType::kPartialUpdateRows;
  const bool is_update = event.is_update();
  const bool is_insert = event.type == EventType::kWriteRows || event.type == EventType::kWriteRowsV1;
  if (!TakeFullBitmap(reader, columns) || (is_update && !TakeFullBitmap(reader, columns))) {
    return Status::Invalid("a change to ", table_->Name(), " is logged without all its columns; binlog_row_image ",
                           "must be FULL in every session. ", kWayOn);
  }
  while (!reader.rest().empty()) {
    ARROW_RETURN_NOT_OK(SplitRow(reader, before_));
    if (is_update) {
      ARROW_RETURN_NOT_OK(is_partial ? SplitPartialUpdate(reader) : SplitRow(reader, after_));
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
  return batch;
}

}  // namespace aglet::mysql
