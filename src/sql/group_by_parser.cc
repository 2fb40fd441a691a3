// The grammar of GROUP BY, with ROLLUP, CUBE and GROUPING SETS spelt out as a list of sets.
#include <fmt/format.h>

#include <utility>

#include "sql/expression_parser.h"
#include "sql/query_grammar.h"

namespace aglet::sql {
namespace {

constexpr size_t kMaxGroupingSets = 4096;

using Set = std::vector<int>;
using Sets = std::vector<Set>;

class GroupByParser {
 public:
  explicit GroupByParser(TokenReader& reader) : reader_(reader) {}

  ast::GroupBy Parse() && {
    Sets sets = {{}};
    do {
      sets = Product(sets, ParseElement());
    } while (reader_.Accept(","));
    return {std::move(keys_), std::move(sets)};
  }

 private:
  bool Fits(size_t sets) {
    if (sets <= kMaxGroupingSets) return true;
    reader_.Fail(reader_.span(), fmt::format("there are more than {} grouping sets", kMaxGroupingSets));
    return false;
  }

  Sets Product(const Sets& left, const Sets& right) {
    Sets product;
    if (!Fits(left.size() * right.size())) return product;
    for (const Set& first : left) {
      for (const Set& second : right) {
        Set& both = product.emplace_back(first);
        both.insert(both.end(), second.begin(), second.end());
      }
    }
    return product;
  }

  // A key, or a list of them in parentheses.
  Set ParseKeys() {
    Set set;
    if (reader_.Accept("( )")) return set;
    std::vector<ast::Expression> keys = {ParseExpression(reader_)};
    if (keys[0].kind == ast::Expression::Kind::kOperator && keys[0].text == "ROW") {
      keys = std::exchange(keys[0].operands, {});
    }
    for (ast::Expression& key : keys) {
      set.push_back(static_cast<int>(keys_.size()));
      keys_.push_back(std::move(key));
    }
    CheckColumnCount(reader_, keys_.size());
    return set;
  }

  Sets ParseElement() {
    const TokenReader::Nesting nesting(reader_);
    Sets sets = {{}};
    if (reader_.Accept("ROLLUP (")) {
      do {
        sets.insert(sets.begin(), Product({sets[0]}, {ParseKeys()})[0]);
      } while (Fits(sets.size()) && reader_.Accept(","));
    } else if (reader_.Accept("CUBE (")) {
      do {
        sets = Product(sets, {ParseKeys(), {}});
      } while (reader_.Accept(","));
    } else if (reader_.Accept("GROUPING SETS (")) {
      sets.clear();
      do {
        for (Set& set : ParseElement()) sets.push_back(std::move(set));
      } while (Fits(sets.size()) && reader_.Accept(","));
    } else {
      return {ParseKeys()};
    }
    reader_.Expect(")");
    return sets;
  }

  TokenReader& reader_;
  std::vector<ast::Expression> keys_;
};

}  // namespace

ast::GroupBy ParseGroupBy(TokenReader& reader) { return GroupByParser(reader).Parse(); }

}  // namespace aglet::sql
