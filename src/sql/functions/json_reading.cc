// Functions that look into JSON text.
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>

#include "base/json_string.h"
#include "base/value_text.h"
#include "sql/functions/function.h"
#include "sql/functions/json_path.h"

namespace aglet::sql {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;
using std::string;
using std::string_view;
using Step = JsonPath::Step;
using MaybeText = std::optional<string_view>;

// It lasts until the thread parses another.
std::optional<element> ParseJson(string_view text) {
  thread_local simdjson::dom::parser parser;
  parser.number_as_string(true);  // for integers past 64 bits
  element root;
  if (parser.parse(text.data(), text.size()).get(root) == simdjson::SUCCESS) return root;
  // Flink reads no further than the first value.
  const simdjson::padded_string padded(text);
  simdjson::dom::document_stream values;
  if (parser.parse_many(padded, padded.size() + 1).get(values) != simdjson::SUCCESS) return std::nullopt;
  auto first = values.begin();
  return first != values.end() && (*first).get(root) == simdjson::SUCCESS ? std::optional(root) : std::nullopt;
}

bool IsScalar(element value) { return !value.is_array() && !value.is_object(); }
simdjson::dom::array ItemsOf(element array) { return array.get_array().value_unsafe(); }
simdjson::dom::object MembersOf(element object) { return object.get_object().value_unsafe(); }

// The last of that name.
std::optional<element> Member(element value, string_view key) {
  std::optional<element> found;
  if (!value.is_object()) return found;
  for (const auto& member : MembersOf(value)) {
    if (member.key == key) found = member.value;
  }
  return found;
}

void AppendChildren(element value, std::vector<element>& children) {
  if (value.is_array()) {
    for (const element item : ItemsOf(value)) children.push_back(item);
  } else if (value.is_object()) {
    for (const auto& member : MembersOf(value)) children.push_back(member.value);
  }
}

void AppendJson(element value, string& out) {
  char real[kMaxJavaRealBytes];
  const size_t start = out.size() + 1;
  switch (value.type()) {
    case element_type::ARRAY:
      out += '[';
      for (const element item : ItemsOf(value)) AppendJson(item, out += out.size() > start ? "," : "");
      return out.push_back(']');
    case element_type::OBJECT: {
      absl::flat_hash_map<string_view, element> last;
      for (const auto& member : MembersOf(value)) last[member.key] = member.value;
      out += '{';
      for (const auto& member : MembersOf(value)) {
        const auto unwritten = last.extract(member.key);
        if (!unwritten) continue;
        AppendJsonString(out += out.size() > start ? "," : "", member.key);
        AppendJson(unwritten.mapped(), out += ':');
      }
      return out.push_back('}');
    }
    case element_type::STRING: return AppendJsonString(out, value.get_string().value_unsafe());
    case element_type::DOUBLE: out.append(real, PutJavaReal(value.get_double().value_unsafe(), real)); return;
    case element_type::INT64: out += fmt::format_int(value.get_int64().value_unsafe()).c_str(); return;
    default: out += simdjson::minify(value);
  }
}

bool Passes(element item, const Step& filter) {
  const std::optional<element> member = Member(item, filter.key);
  if (filter.comparison.empty()) return member.has_value();
  std::partial_ordering order = std::partial_ordering::unordered;
  if (member && filter.number && member->is_number()) order = member->get_double().value_unsafe() <=> *filter.number;
  if (member && !filter.number && member->is_string()) order = member->get_string().value_unsafe() <=> filter.text;
  if (filter.comparison == "!=") return !std::is_eq(order);
  if (std::is_eq(order)) return filter.comparison.ends_with('=');
  return filter.comparison[0] == '<' ? std::is_lt(order) : filter.comparison[0] == '>' && std::is_gt(order);
}

// Finds what a path names in a document.
class Search {
 public:
  enum class Outcome { kError, kEmpty, kScalar, kObject, kArray };

  Result<Outcome> Run(string_view document, string_view path_text) {
    const Result<JsonPath>& path = paths_.For(path_text);
    if (!path.ok()) return path.status().IsNotImplemented() ? Result<Outcome>(path.status()) : Outcome::kError;
    const Outcome missing = path->lax ? Outcome::kEmpty : Outcome::kError;
    const std::optional<element> root = ParseJson(document);
    if (!root || root->is_null()) return missing == Outcome::kEmpty && root ? Outcome::kError : missing;
    found_.assign(1, *root);
    several_ = false;
    for (const Step& step : path->steps) {
      const bool indexes = !step.descends && (step.kind == Step::Kind::kIndices || step.kind == Step::Kind::kSlice);
      if (!several_ && !path->lax && (found_.empty() || (indexes && !found_[0].is_array()))) return Outcome::kError;
      several_ = several_ || !step.IsDefinite();
      std::swap(found_, before_);
      found_.clear();
      for (const element value : before_) Apply(step, value);
    }
    if (several_) return Outcome::kArray;
    if (found_.empty() || found_[0].is_null()) return missing;
    return IsScalar(found_[0]) ? Outcome::kScalar : found_[0].is_object() ? Outcome::kObject : Outcome::kArray;
  }

  element value() const { return found_[0]; }
  // What becomes of a value of the wrong shape.
  Outcome Mismatch(string_view path_text) { return paths_.For(path_text)->lax ? Outcome::kEmpty : Outcome::kError; }

  void AppendFound(string& out) const {
    if (several_) out += '[';
    for (const element& value : found_) AppendJson(value, out += &value == found_.data() ? "" : ",");
    if (several_) out += ']';
  }

 private:
  void Apply(const Step& step, element value) {
    std::vector<element> children;
    if (step.kind != Step::Kind::kKey || step.descends) AppendChildren(value, children);
    const int64_t size = value.is_array() ? std::ssize(children) : 0;
    const auto place = [&](int64_t index) { return index < 0 ? index + size : index; };
    switch (step.kind) {
      case Step::Kind::kKey:
        if (const std::optional<element> member = Member(value, step.key)) found_.push_back(*member);
        break;
      case Step::Kind::kIndices:
        for (const int64_t index : step.indices) {
          if (place(index) >= 0 && place(index) < size) found_.push_back(children[place(index)]);
        }
        break;
      case Step::Kind::kSlice:
        for (int64_t i = std::max<int64_t>(place(step.indices[0]), 0); i < std::min(place(step.indices[1]), size); ++i)
          found_.push_back(children[i]);
        break;
      case Step::Kind::kAll: found_.insert(found_.end(), children.begin(), children.end()); break;
      case Step::Kind::kFilter:
        if (value.is_object() && !step.descends && Passes(value, step)) found_.push_back(value);
        std::copy_if(children.begin(), children.begin() + size, std::back_inserter(found_),
                     [&](element item) { return Passes(item, step); });
        break;
      case Step::Kind::kLength:
        if (!IsScalar(value)) found_.push_back(numbers_.parse(fmt::to_string(children.size())).value_unsafe());
        break;
    }
    for (size_t i = 0; step.descends && i < children.size(); ++i) Apply(step, children[i]);
  }

  Memo<JsonPath::Parse> paths_;
  std::vector<element> found_;
  std::vector<element> before_;
  bool several_ = false;  // so that they are given as an array
  simdjson::dom::parser numbers_;
};

using Outcome = Search::Outcome;

Status Failure(Outcome outcome, string_view path) {
  return Status::Invalid("the path '", path,
                         outcome == Outcome::kEmpty ? "' names nothing" : "' does not fit the document");
}

// Refuses a constant path that Aglet cannot follow.
template <size_t kPath, TypeKind kKind>
Result<SqlType> CheckedPath(const Binding& call) {
  if (const Value* text = call.ConstantAt(kPath)) {
    if (const Status status = JsonPath::Parse(text->bytes()).status(); status.IsNotImplemented()) return status;
  }
  return SqlType{kKind, kKind == TypeKind::kVarchar ? SqlType::kUnlimited : 0};
}

Result<Vector> Exists(const Call& call) {
  Search search;
  return Map(call, [&](string_view on_error, string_view document, string_view path) -> Result<std::optional<bool>> {
    ARROW_ASSIGN_OR_RAISE(const Outcome outcome, search.Run(document, path));
    if (outcome != Outcome::kError) return outcome != Outcome::kEmpty;
    if (on_error == "ERROR") return Failure(outcome, path);
    return on_error == "UNKNOWN" ? std::nullopt : std::optional(on_error == "TRUE");
  });
}

Result<Vector> Query(const Call& call) {
  Search search;
  return Map(call,
             [&](string& out, string_view on_empty, string_view on_error, string_view wrapper, string_view document,
                 string_view path) -> Result<bool> {
               ARROW_ASSIGN_OR_RAISE(Outcome outcome, search.Run(document, path));
               if (outcome == Outcome::kScalar && wrapper == "WITHOUT") outcome = search.Mismatch(path);
               if (outcome > Outcome::kEmpty) {
                 const bool wrap =
                     wrapper == "UNCONDITIONAL" || (wrapper == "CONDITIONAL" && outcome != Outcome::kArray);
                 search.AppendFound(out += wrap ? "[" : "");
                 out += wrap ? "]" : "";
                 return true;
               }
               const string_view action = outcome == Outcome::kEmpty ? on_empty : on_error;
               if (action == "ERROR") return Failure(outcome, path);
               out += action == "EMPTY ARRAY" ? "[]" : action == "EMPTY OBJECT" ? "{}" : "";
               return action != "NULL";
             });
}

Result<Vector> ScalarText(const Call& call) {
  Search search;
  return Map(call,
             [&](string& out, string_view on_empty, string_view on_error, string_view document, string_view path,
                 MaybeText if_empty, MaybeText if_error) -> Result<bool> {
               ARROW_ASSIGN_OR_RAISE(Outcome outcome, search.Run(document, path));
               if (outcome == Outcome::kScalar) {
                 search.value().is_string() ? void(out += search.value().get_string().value_unsafe())
                                            : search.AppendFound(out);
                 return true;
               }
               if (outcome > Outcome::kScalar) outcome = search.Mismatch(path);
               if ((outcome == Outcome::kEmpty ? on_empty : on_error) == "ERROR") return Failure(outcome, path);
               const MaybeText fallback = outcome == Outcome::kEmpty ? if_empty : if_error;
               out += fallback.value_or("");
               return fallback.has_value();
             });
}

// The value's text, cast to the type of the last operand if it has one.
Result<Expression> ScalarValue(const Binding& call) {
  const SqlType type = call.Take(6).type;
  call.operands.pop_back();
  ARROW_RETURN_NOT_OK(call.Convert(4, kString) & call.Convert(5, kString));
  ARROW_ASSIGN_OR_RAISE(Expression text, MakeCall("$JSON_VALUE", std::move(call.operands), call.settings));
  return type.kind == TypeKind::kNull ? std::move(text) : Convert(std::move(text), type, call.settings);
}

bool IsJson(string_view shape, MaybeText text) {
  const std::optional<element> root = text ? ParseJson(*text) : std::nullopt;
  return root && (shape == "VALUE" || (shape == "SCALAR"  ? IsScalar(*root)
                                       : shape == "ARRAY" ? root->is_array()
                                                          : root->is_object()));
}

string_view Unquoted(string_view text) {
  const std::optional<element> root = text.starts_with('"') && text.ends_with('"') ? ParseJson(text) : std::nullopt;
  return root ? root->get_string().value_unsafe() : text;
}

constexpr Function kFunctions[] = {
    {"IS JSON(keyword, text) BOOLEAN NOT NULL", EachRow<IsJson>},
    {"JSON_EXISTS(keyword, text, text) NULL", CheckedPath<2, TypeKind::kBoolean>, Exists},
    {"JSON_QUERY(keyword, keyword, keyword, text, text) NULL", CheckedPath<4, TypeKind::kVarchar>, Query},
    {"JSON_VALUE(keyword, keyword, text, text, any, any, any)", ScalarValue},
    {"$JSON_VALUE(keyword, keyword, text, text, text, text) NULL", CheckedPath<3, TypeKind::kVarchar>, ScalarText},
    {"JSON_UNQUOTE(text) STRING", EachRow<Unquoted>},
};

}  // namespace

std::span<const Function> JsonReadingFunctions() { return kFunctions; }

}  // namespace aglet::sql
