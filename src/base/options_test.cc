#include "base/options.h"

#include <cstdlib>
#include <fstream>

#include "base/scratch.h"
#include "base/testing.h"

namespace aglet {
namespace {

TEST(Options, ReadsFlinksUnits) {
  const Options options{{"a", "600sec"}, {"b", " 10 MIN "}, {"c", "250"}, {"d", "1 GiB"}, {"e", "soon"}};
  EXPECT_EQ(Must(options.GetDuration("a", {})), Duration(600'000));
  EXPECT_EQ(Must(options.GetDuration("b", {})), Duration(600'000));
  EXPECT_EQ(Must(options.GetDuration("c", {})), Duration(250));
  EXPECT_EQ(Must(options.GetBytes("d", 0)), 1 << 30);
  EXPECT_THAT(options.GetDuration("e", {}), FailsWith("option 'e' must be a duration"));
  EXPECT_THAT(options.GetInt("c", 0, 1, 100), FailsWith("at most 100"));
}

TEST(Options, ExpandsReferencesOnce) {
  const auto folder = Must(ScratchFolder::Make());
  std::ofstream(folder->path() + "/secret") << "from file\r\n";
  setenv("AGLET_TEST_SECRET", "${env:HOME}", 1);
  const Options options{{"a", "<${env:AGLET_TEST_SECRET}>"}, {"b", "${file:" + folder->path() + "/secret}${x}"}};
  EXPECT_EQ(Must(options.ExpandReferences()), (Options{{"a", "<${env:HOME}>"}, {"b", "from file${x}"}}));
  EXPECT_THAT((Options{{"a", "${env:AGLET_UNSET}"}}).ExpandReferences(), FailsWith("AGLET_UNSET is not set"));
}

TEST(NearestName, SuggestsOnlyCloseNames) {
  constexpr std::string_view kNames[] = {"table.type", "write.tasks"};
  EXPECT_EQ(NearestName("table.typ", kNames), "table.type");
  EXPECT_EQ(NearestName("connector", kNames), std::nullopt);
}

}  // namespace
}  // namespace aglet
