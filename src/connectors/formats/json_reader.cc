#include "connectors/formats/json_reader.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "connectors/formats/json_text.h"
#include "connectors/formats/json_tokens.h"
#include "connectors/formats/utf8.h"

namespace aglet::formats {

class JsonReader::Parser {
 public:
  Parser(TextValues values, Absent absent, std::string advice)
      : values_(std::move(values)), absent_(absent), advice_(std::move(advice)) {}

  std::string_view Load(std::string_view message) {
    absl::ConsumePrefix(&message, kByteOrderMark);
    message = absl::StripAsciiWhitespace(message);
    if (buffer_.size() < message.size() + simdjson::SIMDJSON_PADDING)
      buffer_.resize(message.size() + simdjson::SIMDJSON_PADDING);
    std::ranges::copy(message, buffer_.data());
    inexact_.clear();
    covered_ = nullptr;
    has_escapes_ = message.find('\\') != std::string_view::npos;
    return loaded_ = {buffer_.data(), message.size()};
  }

  std::string_view loaded() const { return loaded_; }

  Status Members(std::string_view json, std::span<Member> members) {
    ondemand::object object;
    ARROW_RETURN_NOT_OK(OpenObject(json, object));
    for (auto entry : object) {
      ondemand::field pair;
      AGLET_JSON_GET(std::move(entry), pair);
      const auto member = std::ranges::find(members, pair.escaped_key(), &Member::key);
      if (member == members.end()) continue;
      if (std::exchange(member->present, true)) return Status::Invalid("the key \"", member->key, "\" is given twice");
      const std::string_view token = pair.value().raw_json_token();
      if (member->rows != nullptr && token.starts_with('{')) {
        member->json = token;
        ondemand::object row;
        AGLET_JSON_GET(pair.value().get_object(), row);
        ARROW_RETURN_NOT_OK(Fill(row, *member->rows, /*whole=*/true));
        ARROW_RETURN_NOT_OK(EndRow(*member->rows));
      } else {
        AGLET_JSON_GET(pair.value().raw_json(), member->json);
        member->json = TrimEnd(member->json) == "null" ? "" : TrimEnd(member->json);
      }
    }
    return Close();
  }

  Status Elements(std::string_view json, std::vector<std::string_view>& elements) {
    elements.clear();
    if (!json.starts_with('[')) return Status::Invalid(Excerpt(json), " is not a JSON array");
    ARROW_RETURN_NOT_OK(Open(json));
    ondemand::array array;
    AGLET_JSON_GET(document_.get_array(), array);
    for (auto element : array) {
      AGLET_JSON_GET(element.raw_json(), elements.emplace_back());
      elements.back() = TrimEnd(elements.back());
    }
    return Close();
  }

  Result<std::string_view> Text(std::string_view json) {
    if (!json.starts_with('"')) return json;
    if (!has_escapes_) return json.substr(1, json.size() - 2);
    ARROW_RETURN_NOT_OK(Open(json));
    std::string_view text;
    AGLET_JSON_GET(document_.get_string(/*allow_replacement=*/true), text);
    return text;
  }

  Status Add(std::string_view json, Field& field) {
    if (json.empty()) return field.AddNull();
    if (json[0] != '{' && json[0] != '[') {
      ARROW_ASSIGN_OR_RAISE(const std::string_view text, Text(json));
      return values_.Add(text, field);
    }
    ARROW_RETURN_NOT_OK(Open(json));
    ondemand::value value;
    AGLET_JSON_GET(document_.get_value(), value);
    return AddValue(value, field);
  }

  Status FillFrom(std::string_view json, Field& rows, bool whole) {
    ondemand::object object;
    ARROW_RETURN_NOT_OK(OpenObject(json, object));
    ARROW_RETURN_NOT_OK(Fill(object, rows, whole));
    return Close();
  }

  Status EndRow(Field& rows) const {
    for (Field& child : rows.children) {
      if (child.size() > rows.size() || child.skipped) continue;
      if (absent_ == Absent::kFails) return Status::Invalid("there is no key for the column `", child.path(), "`");
      ARROW_RETURN_NOT_OK(child.AddNull());
    }
    rows.EndRow();
    return Status::OK();
  }

 private:
  // A key that differs from its column's name in letter case. It counts only if the exact one does not come.
  struct Inexact {
    int field;
    Status status;
  };

  // In malformed text simdjson may look at the byte after the last, and a comma there would lead it on out of bounds.
  simdjson::error_code Iterate(std::string_view json) {
    if (covered_ != nullptr) *covered_ = covered_byte_;
    covered_ = buffer_.data() + (json.data() - buffer_.data()) + json.size();
    covered_byte_ = std::exchange(*covered_, '\0');
    return parser_.iterate(json.data(), json.size(), json.size() + simdjson::SIMDJSON_PADDING).get(document_);
  }

  Status Open(std::string_view json) {
    simdjson::error_code error = Iterate(json);
    // This can only be the first look at a message, so no part of it has been given out.
    if (error == simdjson::UNESCAPED_CHARS) error = Iterate(Load(EscapeControls(json)));
    return error == simdjson::SUCCESS ? Status::OK() : Malformed(error);
  }

  Status OpenObject(std::string_view json, ondemand::object& object) {
    if (!json.starts_with('{')) return Status::Invalid(Excerpt(json), " is not a JSON object");
    ARROW_RETURN_NOT_OK(Open(json));
    AGLET_JSON_GET(document_.get_object(), object);
    return Status::OK();
  }

  Status Close() { return document_.at_end() ? Status::OK() : Malformed(simdjson::TRAILING_CONTENT); }

  // Gives values to the row that `rows` has begun. Of a key that is given twice, the last counts, as in Flink.
  Status Fill(ondemand::object& object, Field& rows, bool whole) {
    const size_t first_inexact = inexact_.size();
    size_t position = 0;
    bool matched = false;
    std::string_view first_key;
    for (auto entry : object) {
      ondemand::field pair;
      AGLET_JSON_GET(std::move(entry), pair);
      std::string_view key;
      ARROW_RETURN_NOT_OK(ReadKey(pair, has_escapes_, key));
      if (position == 0) first_key = key;
      const FieldNames::Match match = rows.names->Find(key, position++);
      if (match.field < 0) continue;
      matched = true;
      Field& child = rows.children[match.field];
      if (child.skipped) continue;
      if (match.exact && child.size() == rows.size() && inexact_.size() == first_inexact) [[likely]] {
        ARROW_RETURN_NOT_OK(AddValue(pair.value(), child));
      } else {
        ARROW_RETURN_NOT_OK(FillWithCare(pair.value(), match, rows, first_inexact, whole));
      }
    }
    for (size_t i = first_inexact; i < inexact_.size(); ++i) ARROW_RETURN_NOT_OK(inexact_[i].status);
    inexact_.resize(first_inexact);
    if (!matched && position > 0 && whole && rows.path().empty() && absent_ == Absent::kIsNullUnlessAllAre) {
      return Status::Invalid("the object has none of the declared columns; its first key is ", Excerpt(first_key),
                             advice_);
    }
    return Status::OK();
  }

  Status FillWithCare(ondemand::value& value, FieldNames::Match match, Field& rows, size_t first_inexact, bool whole) {
    Field& child = rows.children[match.field];
    const auto earlier = std::find_if(inexact_.begin() + static_cast<ptrdiff_t>(first_inexact), inexact_.end(),
                                      [&](const Inexact& one) { return one.field == match.field; });
    if (match.exact) {
      if (earlier != inexact_.end()) inexact_.erase(earlier);
      child.Truncate(rows.size());
      return AddValue(value, child);
    }
    if (earlier != inexact_.end()) {
      earlier->status = Status::Invalid("two keys differ from the column `", child.path(), "` only in letter case");
    } else if (child.size() == rows.size() || !whole) {
      child.Truncate(rows.size());
      const size_t count = inexact_.size();
      Status status = AddValue(value, child);
      // After other errors, simdjson cannot go on.
      if (!status.ok() && !status.message().starts_with("column `")) return status;
      inexact_.resize(count);
      inexact_.push_back({match.field, std::move(status)});
    }
    return Status::OK();
  }

  Status AddValue(ondemand::value& value, Field& field) {
    const std::string_view token = TrimEnd(value.raw_json_token());
    switch (token.empty() ? ',' : token[0]) {
      case '"': {
        std::string_view text;
        ARROW_RETURN_NOT_OK(ReadString(value, token, has_escapes_, text));
        return field.encoding.base64_digits ? values_.AddBase64Number(text, field.encoding.scale, field)
                                            : values_.Add(text, field);
      }
      case '{':
      case '[': return AddContainer(value, token[0] == '{', field);
      case ',':
      case ':':
      case '}':
      case ']': return Malformed(simdjson::TAPE_ERROR);
      default: break;
    }
    if (token == "null") return field.AddNull();
    const TypeKind kind = field.type().kind;
    if (kind >= TypeKind::kChar && kind <= TypeKind::kVarbinary) {
      if (!IsLiteral(token)) return BadValue(field, token, "is not valid JSON; text needs double quotes");
      if (!field.is_text()) return BadValue(field, token, "is not base64 in quotes");
    }
    return values_.Add(token, field);
  }

  Status AddContainer(ondemand::value& value, bool is_object, Field& field) {
    const TypeKind kind = field.type().kind;
    if (field.is_text()) {
      text_.clear();
      ARROW_RETURN_NOT_OK(AppendCompact(value, text_));
      return field.AddBytes(text_);
    }
    if (kind == TypeKind::kArray && !is_object) return AddArray(value, field);
    const bool is_map = kind == TypeKind::kMap || kind == TypeKind::kMultiset;
    if (!is_object || (kind != TypeKind::kRow && !is_map && !field.encoding.base64_digits)) {
      return Status::Invalid("column `", field.path(), "`: a JSON ", is_object ? "object" : "array", " is not a valid ",
                             field.type().ToString());
    }
    ondemand::object object;
    AGLET_JSON_GET(value.get_object(), object);
    if (is_map) return AddMap(object, field);
    if (kind != TypeKind::kRow) return AddScaledNumber(object, field);
    ARROW_RETURN_NOT_OK(Fill(object, field, /*whole=*/true));
    return EndRow(field);
  }

  Status AddArray(ondemand::value& value, Field& field) {
    ondemand::array array;
    AGLET_JSON_GET(value.get_array(), array);
    for (auto entry : array) {
      ondemand::value element;
      AGLET_JSON_GET(entry, element);
      ARROW_RETURN_NOT_OK(AddValue(element, field.children[0]));
    }
    return field.EndList();
  }

  Status AddMap(ondemand::object& object, Field& field) {
    Field& keys = field.children[0];
    const int64_t first = keys.size();
    for (auto entry : object) {
      ondemand::field pair;
      AGLET_JSON_GET(std::move(entry), pair);
      std::string_view key;
      ARROW_RETURN_NOT_OK(ReadKey(pair, has_escapes_, key));
      ARROW_RETURN_NOT_OK(keys.AddBytes(key));
      ARROW_RETURN_NOT_OK(AddValue(pair.value(), field.children[1]));
    }
    sorted_keys_.clear();
    for (int64_t i = first; i < keys.size(); ++i) sorted_keys_.push_back(keys.BytesAt(i));
    std::ranges::sort(sorted_keys_);
    const auto twice = std::ranges::adjacent_find(sorted_keys_);
    return twice == sorted_keys_.end() ? field.EndList() : BadValue(field, *twice, "is given twice as a key");
  }

  // Debezium's VariableScaleDecimal: {"scale": 2, "value": "B1s="}.
  Status AddScaledNumber(ondemand::object& object, Field& field) {
    int64_t scale = 0;
    std::string_view digits;
    AGLET_JSON_GET(object["scale"].get_int64(), scale);
    AGLET_JSON_GET(object["value"].get_string(), digits);
    return values_.AddBase64Number(digits, static_cast<int>(std::clamp<int64_t>(scale, -INT32_MAX, INT32_MAX)), field);
  }

  TextValues values_;
  Absent absent_;
  std::string advice_;
  ondemand::parser parser_;
  ondemand::document document_;
  std::string buffer_;  // the message, and the padding that simdjson reads past it
  std::string_view loaded_;
  char* covered_ = nullptr;  // the byte after the part that is being parsed
  char covered_byte_ = 0;
  bool has_escapes_ = false;
  std::vector<Inexact> inexact_;  // of the objects that are being read, outermost first
  std::string text_;
  std::vector<std::string_view> sorted_keys_;
};

JsonReader::JsonReader(TextValues values, Absent absent, std::string advice)
    : parser_(std::make_unique<Parser>(std::move(values), absent, std::move(advice))) {}
JsonReader::~JsonReader() = default;

std::string_view JsonReader::Load(std::string_view message) { return parser_->Load(message); }

std::string_view JsonReader::loaded() const { return parser_->loaded(); }

Status JsonReader::Members(std::string_view json, std::span<Member> members) { return parser_->Members(json, members); }

Status JsonReader::Elements(std::string_view json, std::vector<std::string_view>& elements) {
  return parser_->Elements(json, elements);
}

Result<std::string_view> JsonReader::Text(std::string_view json) { return parser_->Text(json); }

Status JsonReader::Add(std::string_view json, Field& field) { return parser_->Add(json, field); }

Status JsonReader::AddRow(std::string_view json, Field& rows, std::string_view changes) {
  ARROW_RETURN_NOT_OK(parser_->FillFrom(json, rows, /*whole=*/true));
  if (!changes.empty()) ARROW_RETURN_NOT_OK(parser_->FillFrom(changes, rows, /*whole=*/false));
  return parser_->EndRow(rows);
}

}  // namespace aglet::formats
