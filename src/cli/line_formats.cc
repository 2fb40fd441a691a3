// The formats for programs to read. A changelog's rows begin with their kind, in a field named "op".
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/row_kind_text.h"
#include "base/value_text.h"
#include "cli/result_format.h"
#include "sql/type_rules.h"

namespace aglet::cli {
namespace {

std::string KindFieldName(const ResultHeader& header) {
  std::string name = "op";
  while (FindColumn(header.columns, name)) name.insert(0, "_");
  return name;
}

// Quotes the text from `start` on, if it needs that.
void QuoteCsv(size_t start, std::string& out) {
  const auto special = [](char letter) { return letter == ',' || letter == '"' || letter == '\n' || letter == '\r'; };
  if (start < out.size() && std::none_of(out.begin() + start, out.end(), special)) return;
  const std::string text = out.substr(start);
  out.resize(start);
  out += '"';
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  out += '"';
}

class CsvFormat final : public ResultFormat {
 public:
  explicit CsvFormat(const ResultHeader& header)
      : header_(header), text_format_{TextStyle::kResult, header.time_zone} {}

  void Begin(std::string& out) override {
    if (header_.changelog) out.append(KindFieldName(header_)) += ',';
    for (const Column& column : header_.columns) {
      const size_t start = out.size();
      QuoteCsv(start, out += column.name);
      out += ',';
    }
    out.back() = '\n';
  }

  void Rows(const ChangeBatch& batch, std::string& out) override {
    const auto& arrays = batch.rows->columns();
    for (int64_t row = 0; row < batch.size(); ++row) {
      if (header_.changelog) out.append(RowKindText(batch.kind(row))) += ',';
      for (size_t i = 0; i < arrays.size(); ++i) {
        if (const SqlType& type = header_.columns[i].type; arrays[i]->IsValid(row)) {
          const size_t start = out.size();
          AppendValueText(*arrays[i], row, type, text_format_, out);
          if (sql::IsText(type) || sql::IsNested(type)) QuoteCsv(start, out);
        }
        out += ',';
      }
      out.back() = '\n';
    }
  }

 private:
  ResultHeader header_;
  TextFormat text_format_;
};

// Written by hand because a JSON library would round decimals through a double, and allocate for each value.
// Unlike AppendJsonString, it spells every control character but the line feed as \u00xx.
void AppendResultString(std::string_view text, std::string& out) {
  const auto special = [](char letter) {
    return letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ';
  };
  out += '"';
  while (true) {
    const auto* found = std::ranges::find_if(text, special);
    out += text.substr(0, found - text.begin());
    if (found == text.end()) break;
    out += *found == '\n' ? "\\n" : *found < ' ' ? fmt::format("\\u{:04x}", *found) : std::string{'\\', *found};
    text = {found + 1, text.end()};
  }
  out += '"';
}

class JsonFormat final : public ResultFormat {
 public:
  explicit JsonFormat(const ResultHeader& header)
      : header_(header), text_format_{TextStyle::kResult, header.time_zone} {
    for (const Column& column : header.columns) {
      AppendResultString(column.name, keys_.emplace_back());
      keys_.back() += ':';
    }
  }

  void Begin(std::string&) override {}

  void Rows(const ChangeBatch& batch, std::string& out) override {
    const auto& arrays = batch.rows->columns();
    const std::string kind_key = '"' + KindFieldName(header_) + "\":\"";
    for (int64_t row = 0; row < batch.size(); ++row) {
      out += '{';
      if (header_.changelog) out.append(kind_key).append(RowKindText(batch.kind(row))).append("\",");
      for (size_t i = 0; i < arrays.size(); ++i) {
        AppendValue(*arrays[i], row, header_.columns[i].type, out += keys_[i]);
        out += ',';
      }
      out.back() = '}';
      out += '\n';
    }
  }

 private:
  void AppendValue(const arrow::Array& array, int64_t row, const SqlType& type, std::string& out) const {
    if (type.kind == TypeKind::kNull || array.IsNull(row)) {
      out += "null";
    } else if (type.kind == TypeKind::kBoolean) {
      out += static_cast<const arrow::BooleanArray&>(array).Value(row) ? "true" : "false";
    } else if (sql::IsText(type)) {
      AppendResultString(static_cast<const arrow::BinaryArray&>(array).GetView(row), out);
    } else if (sql::IsBytes(type)) {
      AppendResultString(absl::Base64Escape(static_cast<const arrow::BinaryArray&>(array).GetView(row)), out);
    } else if (type.kind == TypeKind::kRow) {
      AppendFields(static_cast<const arrow::StructArray&>(array), row, type, out);
    } else if (sql::IsNested(type)) {
      AppendItems(static_cast<const arrow::ListArray&>(array), row, type, out);
    } else {
      const size_t start = out.size();
      AppendValueText(array, row, type, text_format_, out);
      // Dates, times and intervals are text, and so are NaN and Infinity.
      if (!sql::IsNumber(type) || !absl::ascii_isdigit(out.back())) out.insert(start, 1, '"') += '"';
    }
  }

  void AppendFields(const arrow::StructArray& fields, int64_t row, const SqlType& type, std::string& out) const {
    for (int i = 0; i < fields.num_fields(); ++i) {
      AppendResultString(type.children[i].name, out += i == 0 ? '{' : ',');
      AppendValue(*fields.field(i), row, type.children[i].type, out += ':');
    }
    out += '}';
  }

  void AppendItems(const arrow::ListArray& list, int64_t row, const SqlType& type, std::string& out) const {
    const auto* map = type.kind == TypeKind::kArray ? nullptr : static_cast<const arrow::MapArray*>(&list);
    out += map ? '{' : '[';
    for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
      if (item > list.value_offset(row)) out += ',';
      if (map) {
        std::string key;
        AppendValueText(*map->keys(), item, type.children[0].type, text_format_, key);
        AppendResultString(key, out);
        out += ':';
      }
      AppendValue(map ? *map->items() : *list.values(), item, type.children.back().type, out);
    }
    out += map ? '}' : ']';
  }

  ResultHeader header_;
  TextFormat text_format_;
  std::vector<std::string> keys_;  // "name":
};

}  // namespace

std::unique_ptr<ResultFormat> MakeCsvFormat(const ResultHeader& header) { return std::make_unique<CsvFormat>(header); }

std::unique_ptr<ResultFormat> MakeJsonFormat(const ResultHeader& header) {
  return std::make_unique<JsonFormat>(header);
}

}  // namespace aglet::cli
