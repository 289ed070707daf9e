// Files that have more than one reading: each is read rightly, or a message names the option.

#include <gmock/gmock.h>

#include "tests/formats/file_fixture.h"

namespace starbit {
namespace {

using testing::HasSubstr;

class DoubtsTest : public FileFixture {
 protected:
  static LoadOptions With(const std::vector<std::pair<std::string, std::string>>& named) {
    LoadOptions options;
    for (const auto& [name, value] : named) EXPECT_TRUE(options.Set(name, value).ok()) << name;
    return options;
  }

  std::string Said(const std::string& contents) {
    const std::string outcome = Infer(contents);
    return outcome + warnings;
  }
};

TEST_F(DoubtsTest, QuotesEscapesAndComments) {
  const std::string inches = "id\tname\n1\t\"a\n2\tb\n3\t12\"\n";
  EXPECT_THAT(Said(inches), HasSubstr("--quote none"));
  EXPECT_EQ(Read(inches, With({{"quote", "none"}})), "(1 '\"a')(2 'b')(3 '12\"')");
  EXPECT_EQ(Read("1,'a,''b'\n", With({{"quote", "'"}})), "(1 'a,'b')");
  EXPECT_EQ(Read("1,\"a\\\"b\\\\\"\n", With({{"escape", "\\"}})), "(1 'a\"b\\')");
  EXPECT_EQ(Read("# it's \"x\nid,name\n1,#a\n#2,b\n", With({{"comment", "#"}})), "(1 '#a')");
  EXPECT_EQ(Read("1, \"a, b\"\n", With({{"skip_spaces", "true"}})), "(1 'a, b')");
}

TEST_F(DoubtsTest, StrayQuotesSwallowNoRowsInSilence) {
  EXPECT_THAT(Said("id\tname\n1\t\"a\n2\tb\n\n3\t12\"\n"), HasSubstr("--quote none"));
  EXPECT_THAT(Read("1\t\"a\n2\tb\n3\t12\" pipe\n4\td\n", With({{"max_errors", "1"}})),
              testing::AllOf(HasSubstr("--quote none"), testing::Not(HasSubstr("(4 'd')"))));
}

TEST_F(DoubtsTest, SpellingTakenFromAnotherColumnIsNamed) {
  EXPECT_THAT(Said("lat;price\n59.913;1,5\n"), HasSubstr("--decimal"));
  EXPECT_THAT(Said("a,b\n03/25/2024,03/04/2024\n"), HasSubstr("--date-order"));
  EXPECT_THAT(Said("a,b\n03/25/2024,03.04.2024\n"), HasSubstr("--date-order"));
}

TEST_F(DoubtsTest, CodesAndMoney) {
  EXPECT_THAT(Said("code\n1.10\n1.1\n"), HasSubstr("--types"));
  EXPECT_THAT(Said("code\n1E5\n10E4\n"), HasSubstr("--types"));
  const std::string money = "id;price\n1;$1,200.50\n2;-$3.25\n";
  EXPECT_THAT(Said(money), HasSubstr("DECIMAL"));
  schema = TableOf(
      {{.name = "id", .type = TypeId::kInteger}, {.name = "price", .type = Type::Decimal(9, 2)}});
  EXPECT_EQ(Read(money), "(1 1200.50)(2 -3.25)");
  EXPECT_EQ(Read("id;price\n1;9,00 €\n"), "(1 9.00)");
  EXPECT_THAT(Read("id;price\n1;9,00 €\n2;9,00 $\n"), HasSubstr("currency"));
}

TEST_F(DoubtsTest, LongPreamble) {
  EXPECT_THAT(Said(Repeated("A note\n", 50) + "id,name\n" + Repeated("1,a\n", 5)),
              HasSubstr("--skip"));
}

TEST_F(DoubtsTest, NameOverTwoLinesMatchesWithEitherLineEnd) {
  schema.columns[1].name = "net\nweight";
  EXPECT_EQ(Read("id,\"net\r\nweight\"\r\n1,a\r\n"), "(1 'a')");
}

TEST_F(DoubtsTest, DuckDbsOptionNames) {
  EXPECT_EQ(Infer("a|b\n1|-\n2|x|y\n", With({{"sep", "|"},
                                             {"nullstr", "-"},
                                             {"all_varchar", "true"},
                                             {"ignore_errors", "true"},
                                             {"union_by_name", "true"}})),
            "a VARCHAR, b VARCHAR: ('1' NULL)");
}

TEST_F(DoubtsTest, JsonArrayAndForeignFormats) {
  file_name = "f.json";
  EXPECT_EQ(Read("[\n {\"id\": 1,\n \"name\": \"],\"},\n {\"id\": 2}\n]\n"), "(1 '],')(2 NULL)");
  EXPECT_THAT(Read("[{\"id\": 1}, {\"id\": 2}"), HasSubstr("f.json"));
  EXPECT_THAT(Read(std::string("ARROW1\0\0\xff\xff", 10)), HasSubstr("Arrow"));
}

}  // namespace
}  // namespace starbit
