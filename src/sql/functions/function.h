// How a scalar function or operator is declared: one line in its family's table.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/expression_builder.h"
#include "sql/literal.h"
#include "sql/type_rules.h"
#include "sql/vector.h"

namespace aglet::sql {

inline const SqlType kString{TypeKind::kVarchar, SqlType::kUnlimited};

// A call that is being bound. Its operands already match the signature.
struct Binding {
  std::vector<Expression>& operands;
  const ExpressionSettings& settings;

  const SqlType& TypeOf(size_t index) const { return operands[index].type; }
  Expression Take(size_t index) const { return std::move(operands[index]); }
  // Null unless the operand is a constant other than NULL.
  const Value* ConstantAt(size_t index) const;
  Status Convert(size_t index, const SqlType& type) const;
  // Converts the operands `first`, `first + step` and so on to their common type, and gives it.
  Result<SqlType> Unify(size_t first = 0, size_t step = 1) const;

  template <typename... Expressions>
  Result<Expression> Make(std::string_view name, Expressions&&... expressions) const {
    return MakeCall(name, Operands(std::forward<Expressions>(expressions)...), settings);
  }
};

enum class Timing {
  kPure,        // the same arguments give the same result, so constants are folded
  kUnfolded,    // the same, but a function around it must see the call
  kQueryClock,  // reads the clock for each batch of rows, or in batch mode once
  kClock,
  kRandom,
};

using Kernel = Result<Vector> (*)(const Call&);
using TypeRule = Result<SqlType> (*)(const Binding&);  // which may convert the operands
using Rewrite = Result<Expression> (*)(const Binding&);

// A signature is "NAME[, ALIAS](parameters) [result]". Of those with one name, the first that matches is taken.
//
// A parameter is one of the classes in registry.cc. It may have "= literal" for a default, and the last may have "..."
// to stand for one or more. The result is a type, which the rule gives instead if there is one; with neither, it is the
// first operand's. It can be NULL if an operand can, unless "NULL" or "NOT NULL" follows. With a rule, "NOT NULL"
// leaves that to the rule. A name that starts with $ is for the binder's own use.
struct Function {
  constexpr Function(std::string_view text, Kernel compute, Timing when = Timing::kPure)
      : signature(text), kernel(compute), timing(when) {}
  constexpr Function(std::string_view text, TypeRule typing, Kernel compute, Timing when = Timing::kPure)
      : signature(text), rule(typing), kernel(compute), timing(when) {}
  // For a function that is another way to write some expression.
  constexpr Function(std::string_view text, Rewrite other) : signature(text), rewrite(other) {}

  std::string_view name() const { return signature.substr(0, signature.find_first_of(",(")); }
  // Whether a script calls it by its name.
  bool IsNamed() const;

  std::string_view signature;
  TypeRule rule = nullptr;
  Kernel kernel = nullptr;  // CASE and COALESCE have none, because they choose what is computed
  Rewrite rewrite = nullptr;
  Timing timing = Timing::kPure;
};

// The rule of a function whose operands and result are all of their common type.
inline Result<SqlType> Common(const Binding& call) { return call.Unify(); }

// The kernel of a function that is computed row by row, as Map describes.
template <auto kFunction>
Result<Vector> EachRow(const Call& call) {
  return Map(call, kFunction);
}

// What kMake, which returns a Result, makes of a text such as a pattern. Each thread makes it once and keeps it.
template <auto kMake>
class Memo {
 public:
  using Made = decltype(kMake(std::string_view()));

  Made& For(std::string_view text) {
    if (!made_ || text != text_) Find(text);
    return *made_;
  }

 private:
  void Find(std::string_view text) {
    constexpr size_t kMaxKept = 256;
    thread_local absl::flat_hash_map<std::string, std::shared_ptr<Made>> kept;
    if (kept.size() == kMaxKept) kept.clear();
    std::shared_ptr<Made>& slot = kept[text];
    if (!slot) slot = std::make_shared<Made>(kMake(text));
    made_ = slot;
    text_ = text;
  }

  std::shared_ptr<Made> made_;
  std::string text_;
};

// The families.
std::span<const Function> ArithmeticFunctions();
std::span<const Function> CollectionFunctions();
std::span<const Function> ConditionalFunctions();
std::span<const Function> EncodingFunctions();
std::span<const Function> JsonReadingFunctions();
std::span<const Function> JsonWritingFunctions();
std::span<const Function> ArrayFunctions();
std::span<const Function> PatternFunctions();
std::span<const Function> RandomFunctions();
std::span<const Function> TextFunctions();
std::span<const Function> TimeFunctions();
std::span<const Function> TimeTextFunctions();

// Chooses among the functions of that name, and folds the call if it is constant.
Result<Expression> BindFunction(std::string_view name, std::vector<Expression> operands,
                                const ExpressionSettings& settings);

inline Expression TextConstant(std::string text) { return Constant(Nullable(kString, false), {std::move(text)}); }

}  // namespace aglet::sql
