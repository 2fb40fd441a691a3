// Expressions as they were written.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/types.h"
#include "sql/script.h"

namespace aglet::sql::ast {

struct Query;
struct Window;

struct Name {
  std::string text;
  Span span;
};

struct Expression {
  enum class Kind : uint8_t {
    kNull,
    // `text` is the literal's, unquoted. A number's includes its sign, and bytes are in hexadecimal.
    kBoolean,
    kNumber,
    kString,
    kBytes,
    kDate,
    kTime,
    kTimestamp,
    kInterval,  // the one operand's `text` is the range, such as "DAY TO SECOND"
    kName,      // `text` is the last part; the operands are the parts before it
    kStar,      // the operands are the parts before it
    kOperator,  // `text` is "AND", "=", "IS NULL", "IN", "ARRAY" and so on. x NOT IN (...) is NOT over IN
    // `text` is its name in capitals. Keywords among its arguments, such as EXTRACT's unit, are kString operands that
    // come first: JSON_OBJECTAGG has "NULL" or "ABSENT", the key and the value.
    kFunction,
    kCast,  // `text` is "CAST" or "TRY_CAST"
    // `text` is "EXISTS", "IN", a comparison with its quantifier such as "> ALL", or empty for the query's one value.
    // The operands are what stands on the left, or its fields if that is a ROW.
    kSubquery,
  };

  Kind kind = Kind::kNull;
  Span span;
  std::string text;
  std::vector<Expression> operands;
  std::shared_ptr<const SqlType> type;  // of kCast
  std::shared_ptr<const Query> query;   // of kSubquery
  // What a kFunction may have besides its operands.
  bool distinct = false;
  std::shared_ptr<const Expression> filter;
  std::shared_ptr<const Window> over;
};

}  // namespace aglet::sql::ast
