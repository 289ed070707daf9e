#include "starbit/script.h"

#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/strings.h"

namespace starbit {
namespace {

std::vector<std::string> Split(std::string_view script, size_t piece_bytes) {
  ScriptSplitter splitter;
  std::vector<std::string> statements;
  const auto drain = [&] {
    while (const std::optional<ScriptStatement> next = splitter.Next()) {
      statements.push_back(StrCat(next->start.line, ":", next->start.column, " ", next->sql));
    }
  };
  for (size_t at = 0; at < script.size(); at += piece_bytes) {
    splitter.Append(script.substr(at, piece_bytes));
    drain();
  }
  splitter.Finish();
  drain();
  return statements;
}

TEST(ScriptSplitterTest, CutsAlikeWhereverThePiecesEnd) {
  constexpr std::string_view kScript =
      "a 'é;''' \";\"; b -- it's;\n- 1;;\n /* ; /* ' */ ; */; c/2*3; -- d;\n;\n  e -";
  for (size_t piece_bytes = 1; piece_bytes <= kScript.size(); ++piece_bytes) {
    ASSERT_THAT(Split(kScript, piece_bytes),
                testing::ElementsAre("1:1 a 'é;''' \";\"", "1:15 b -- it's;\n- 1", "3:21 c/2*3",
                                     "5:3 e -"));
  }
}

TEST(ScriptSplitterTest, PassesOnWhatIsNeverClosed) {
  EXPECT_THAT(Split("a; /* b; c;", 1), testing::ElementsAre("1:1 a", "1:4 /* b; c;"));
  EXPECT_THAT(Split("'a; b", 1), testing::ElementsAre("1:1 'a; b"));
  EXPECT_THAT(Split(" -- a", 1), testing::IsEmpty());
}

TEST(ScriptSplitterTest, ReturnsAStatementAsSoonAsItEnds) {
  ScriptSplitter splitter;
  splitter.Append("a");
  EXPECT_FALSE(splitter.Next());
  splitter.Append(";");
  EXPECT_EQ(splitter.Next().value().sql, "a");
}

}  // namespace
}  // namespace starbit
