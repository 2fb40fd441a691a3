#include "connectors/mysql/binary_json.h"

#include <gtest/gtest.h>

#include <string>

#include "connectors/mysql/bytes.h"
#include "connectors/mysql/spelling.h"

namespace aglet::mysql {
namespace {

using namespace std::string_literals;

// An array, without its type, whose `count` elements are all the one array `inner`.
std::string ArrayOf(const std::string& inner, size_t count) {
  std::string array;
  const size_t header = 4 + 3 * count;
  AppendLittleEndian(array, count, 2);
  AppendLittleEndian(array, header + inner.size(), 2);
  for (size_t i = 0; i < count; ++i) AppendLittleEndian(array += '\2', header, 2);
  return array + inner;
}

std::string Nested(int depth, size_t count) {
  std::string array = ArrayOf("", 0);
  for (int i = 0; i < depth; ++i) array = ArrayOf(array, count);
  return "\2" + array;
}

std::string Text(std::string_view document, std::string_view changes = "") {
  std::string text;
  const bool sound =
      changes.empty() ? AppendJsonText(document, {}, text) : AppendChangedJsonText(document, changes, {}, text);
  return sound ? text : "malformed";
}

TEST(BinaryJson, RefusesWhatIsCutShortTooDeepOrEndless) {
  const std::string document = Nested(2, 1);
  EXPECT_EQ(Text(document), "[[[]]]");
  for (size_t size = 1; size < document.size(); ++size) EXPECT_EQ(Text(document.substr(0, size)), "malformed");
  EXPECT_EQ(Text(Nested(99, 1)).size(), 200);
  EXPECT_EQ(Text(Nested(5000, 1)), "malformed");
  EXPECT_EQ(Text(Nested(60, 2)), "malformed");
}

TEST(BinaryJson, RefusesChangesThatDoNotFit) {
  EXPECT_EQ(Text(Nested(1, 1), "\1\7$[0][9]\2\4\1"), "[[true]]");
  EXPECT_EQ(Text(Nested(1, 1), "\0\4$[1]\2\4\1"s), "malformed");
  EXPECT_EQ(Text(Nested(1, 1), "\2\3$.a"), "malformed");
  EXPECT_EQ(Text(Nested(1, 1), "\2\3$[0"), "malformed");
}

TEST(Geometry, RefusesWhatIsCutShortOrTooDeep) {
  const std::string srid(4, '\0');
  const std::string collection_of_one = "\1\7\0\0\0\1\0\0\0"s;
  std::string shape = "\1\1\0\0\0"s + std::string(16, '\0');
  std::string text;
  EXPECT_TRUE(AppendGeometryText(srid + collection_of_one + shape, text));
  EXPECT_FALSE(AppendGeometryText(srid + collection_of_one + shape.substr(0, 20), text));
  EXPECT_FALSE(AppendGeometryText(srid + "\1\2\0\0\0\xFF\xFF\xFF\xFF"s, text));
  for (int i = 0; i < 5000; ++i) shape.insert(0, collection_of_one);
  EXPECT_FALSE(AppendGeometryText(srid + shape, text));
}

}  // namespace
}  // namespace aglet::mysql
