// Delimited text into an existing table.

#include <algorithm>
#include <random>

#include "formats/output/compress.h"
#include "formats/text/record_splitter.h"
#include "tests/formats/file_fixture.h"

namespace starbit {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

using DelimitedReaderTest = FileFixture;

TableSchema OneColumn(Type type) { return TableOf({{.name = "v", .type = type}}); }

std::string Gzip(std::string text) { return CompressFrame(std::move(text), Compression::kGzip); }

TEST_F(DelimitedReaderTest, SavedFormsGiveTheSameRows) {
  for (const std::string& contents : {
           "id,name\n1,a\n2,b\n"s,
           "id,name\n1,a\n2,b"s,
           "id,name\r\n1,a\r\n2,\"b\"\r\n"s,
           "id,name\r1,a\r2,b\r"s,
           "\xEF\xBB\xBF\"id\",name\n1,a\n2,b\n"s,
           "\n\nid,name\n\n1,a\n \r\n2,b\n\n\n"s,
           "id,name,\n1,a,\n2,b,\n"s,
           "id,name\n1,a,\n2,b,\n"s,
           "id;name\n1;a\n2;b\n"s,
           "id\tname\n1\ta\n2\tb\n"s,
           "id|name\n1|a\n2|b\n"s,
           "NAME, Id \na, 1\nb,+2 \n"s,
           "\"id\",\"name\"\n\"1\",\"a\"\n\"2\",\"b\""s,
           "Report for March\n\nid,name\n1,a\n2,b\n"s,
           "Report,\r\n,\r\nid,name\r\n1,a\r\n2,b\r\n"s,
           "# From the shop, north, 2024\nid,name\n1,a\n2,b\n"s,
           "sep=:\nid:name\n1:a\n2:b\n"s,
           "id,name,,\n1,a,,\n2,b,,\n\x1A"s,
           "1,a\n2,b\n"s,
           Gzip("id,name\n1,a\n2,b\n"),
           Gzip("id,name\n1,") + Gzip("") + Gzip("a\n2,b\n") + std::string(9, '\0'),
       }) {
    EXPECT_EQ(Read(contents), "(1 'a')(2 'b')") << contents;
  }
  Expect({{"", ""}, {"\n", ""}, {"id,name", ""}});
}

TEST_F(DelimitedReaderTest, TextIsKeptExactly) {
  Expect({{"1,\"a,b\"\n2,\"x\r\ny\"\n", "(1 'a,b')(2 'x\r\ny')"},
          {"1,\"say \"\"hi\"\"\"\n2,\"\"\"\"\n", "(1 'say \"hi\"')(2 '\"')"},
          {"1,5\" pipe\n2,a\"\"b\n3,c\n", "(1 '5\" pipe')(2 'a\"\"b')(3 'c')"},
          {"1,a\\\n2,\"b\\\"\n3, c \n", "(1 'a\\')(2 'b\\')(3 ' c ')"},
          {"1,a\rb\n2,Ærø\n", "(1 'a\rb')(2 'Ærø')"}},
         {.header = false});
}

TEST_F(DelimitedReaderTest, NullsStayApartFromText) {
  Expect({{",\n\"\",\"\"\n1,NA\n", "(NULL NULL)(NULL '')(1 'NA')"}}, {.header = false});
  Expect({{"NA,NA\n,\n\"NA\",\"NA\"\n", "(NULL NULL)(NULL '')(NULL 'NA')"}},
         {.header = false, .null_text = "NA"});
  Expect({{"-1,-1\n-10,x\n", "(NULL NULL)(-10 'x')"}}, {.header = false, .null_text = "-1"});
}

TEST_F(DelimitedReaderTest, BlankLineOfOneColumnIsNull) {
  schema = OneColumn(TypeId::kVarchar);
  Expect({{"v\na;b\n\n\"\"\n\n", "('a;b')(NULL)('')(NULL)"}});
}

TEST_F(DelimitedReaderTest, TblFilesEndEachFieldWithABar) {
  file_name = "f.tbl";
  Expect({{"1|a,b|\n2||\n", "(1 'a,b')(2 NULL)"},
          {"1|a\n2|\n", "(1 'a')(2 NULL)"},
          {"||\n", "(NULL NULL)"},
          {Repeated("||\n", 300) + "1|a|\n", Repeated("(NULL NULL)", 300) + "(1 'a')"},
          {Repeated("|\n", 300) + "1|a\n", Repeated("(NULL NULL)", 300) + "(1 'a')"},
          {"1|\n", "f.tbl, line 1: expected 2 fields, but found 1, starting with '1'"},
          {"1|a|\n2|b",
           "f.tbl, line 2: the line does not end with a delimiter, as the first row does"}});
}

TEST_F(DelimitedReaderTest, AmbiguousDelimiterMustBeGiven) {
  file_name = "f";
  Expect({{"1;a,b\n", "f, line 1: more than one delimiter fits the file; choose with --delimiter"}},
         {.header = false});
  Expect({{"1;a,b\n", "(1 'a,b')"}}, {.delimiter = ';', .header = false});
}

TEST_F(DelimitedReaderTest, HeaderChoosesColumns) {
  schema.columns[0].not_null = true;
  Expect(
      {{"id\n7\n", "(7 NULL)"},
       {"name\na\n",
        "f.csv, line 1: the header lacks the column id, which is NOT NULL and has no default"},
       {"\nid,ID\n", "f.csv, line 2: the header names 'ID' twice"},
       {"id,nome\n",
        "f.csv, line 1: the header names 'nome' in column 2, but the columns of t are id, name"},
       {"1,a\n", "(1 'a')"},
       {"key,label\n1,a\n",
        "f.csv, line 1: the header names 'key' in column 1, but the columns of t are id, name; if "
        "the first line is data, use --no-header"}});
  schema.columns[1].default_value = Value::Varchar("none");
  Expect({{"id\n7\n8\n", "(7 'none')(8 'none')"}});
}

TEST_F(DelimitedReaderTest, FirstFaultIsNamedWithItsPlace) {
  schema.columns[1].max_characters = 3;
  schema.columns[1].not_null = true;
  Expect(
      {{"1,\"a\nb\"\n\nx,c\n", "f.csv, line 4: 'x' in column 1 (id) is not a valid INTEGER"},
       {"1,æøå\n2,abcd\nx,a\n3\n",
        "f.csv, line 2: 'abcd' in column 2 (name) is too long for VARCHAR(3)"},
       {"2.75,a\n", "f.csv, line 1: '2.75' in column 1 (id) cannot be stored exactly as INTEGER"},
       {"2147483648,a\n",
        "f.csv, line 1: '2147483648' in column 1 (id) is out of range for INTEGER"},
       {"-,a\n",
        "f.csv, line 1: '-' in column 1 (id) is not a valid INTEGER; if it stands for NULL, use "
        "--null '-'"},
       {"1,\n",
        "f.csv, line 1: the empty field in column 2 (name) stands for NULL, but the column is NOT "
        "NULL"},
       {"1,æ\n2,\xE6\n",
        "f.csv, line 2: '\\xe6' in column 2 (name) is not valid UTF-8; name the file's encoding "
        "with --encoding"},
       {"1,a\n2,b,\n",
        "f.csv, line 2: expected 2 fields, but found 3, starting with '2'; a value that holds the "
        "delimiter needs quotes, and if this is the header, --skip leaves out the lines above"},
       {"1,a\n2,\"b\n3,c\n",
        "f.csv, line 2: the quote that opens column 2 is never closed; inside quotes, write a "
        "quote twice, or if quotes are data, use --quote none"},
       {"1,\"a\"b\n",
        "f.csv, line 1: column 2 goes on after the quoted text 'a'; inside quotes, write a quote "
        "twice, or if quotes are data, use --quote none"},
       {"1,a\n2,\"" + std::string(size_t{17} << 20, '\n'),
        "f.csv, line 2: the record is longer than the limit of 16 MiB; is a closing quote "
        "missing?"},
       {"\177ELF\2\1\1\0"s,
        "f.csv, line 1: the file is not text; if it is, name its encoding with --encoding"}},
      {.header = false});
}

TEST_F(DelimitedReaderTest, IntegersOfEveryLength) {
  schema = OneColumn(TypeId::kBigInt);
  const std::string digits = "9081726354453627189";
  for (size_t size = 1; size <= digits.size(); ++size) {
    const std::string number = digits.substr(0, size);
    Expect({{StrCat("v\n", number, "\n-", number), StrCat("(", number, ")(-", number, ")")}});
    for (const char wrong : {'/', ':', 'x'}) {
      std::string text = number;
      text[size / 2] = wrong;
      Expect({{"v\n" + text,
               StrCat("f.csv, line 2: '", text, "' in column 1 (v) is not a valid BIGINT")}});
    }
  }
}

TEST_F(DelimitedReaderTest, IntegersOfMixedFormsKeepTheirRows) {
  constexpr unsigned kSeed = 3;
  SCOPED_TRACE(StrCat("seed ", kSeed));
  std::mt19937 random(kSeed);
  schema = OneColumn(TypeId::kSmallInt);
  std::string contents = "v\n";
  std::string expected;
  for (int row = 0; row < 5000; ++row) {
    const int value = static_cast<int>(random() % 40'000) - 1000;
    const bool is_null = random() % 10 == 0;
    contents += is_null ? "\n" : StrCat(value, "\n");
    if (is_null || value <= INT16_MAX) expected += is_null ? "(NULL)" : StrCat("(", value, ")");
  }
  EXPECT_TRUE(Read(contents, {.max_errors = 5000}) == expected);
}

TEST_F(DelimitedReaderTest, OtherTypesAreExactOrRefused) {
  schema = TableOf({{.name = "a", .type = Type::Decimal(20, 2)},
                    {.name = "b", .type = TypeId::kDouble},
                    {.name = "c", .type = TypeId::kDate},
                    {.name = "d", .type = TypeId::kBoolean}});
  Expect(
      {{"1.5,1e3,2024-02-29,true\n,,,\n", "(1.50 1000.0 2024-02-29 true)(NULL NULL NULL NULL)"},
       {"1.005,,,\n",
        "f.csv, line 1: '1.005' in column 1 (a) cannot be stored exactly as DECIMAL(20,2)"},
       {",,2024-02-29 10:00:00,\n",
        "f.csv, line 1: '2024-02-29 10:00:00' in column 3 (c) cannot be stored exactly as DATE"}},
      {.header = false});
}

TEST_F(DelimitedReaderTest, AllFramesAreReadAndDamageIsAnError) {
  for (const Compression codec : {Compression::kGzip, Compression::kZstd, Compression::kLz4}) {
    SCOPED_TRACE(NameOf(codec));
    const std::string whole = CompressFrame("id,name\n1,a\n2,b\n", codec);
    EXPECT_EQ(Read(whole + CompressFrame("", codec) + CompressFrame("3,c", codec)),
              "(1 'a')(2 'b')(3 'c')");
    EXPECT_TRUE(Read(CompressFrame(Repeated("1,a\n", 50'000), codec)) ==
                Repeated("(1 'a')", 50'000));
    for (size_t size = 4; size < whole.size(); ++size) {
      EXPECT_EQ(Read(whole.substr(0, size)),
                StrCat("f.csv is cut short: its ", NameOf(codec), " stream has no end"));
    }
    std::string wrong_checksum = whole;
    wrong_checksum[whole.size() - (codec == Compression::kGzip ? 6 : 1)] ^= 1;
    const std::string corrupt = StrCat("f.csv is a corrupt ", NameOf(codec), " file");
    EXPECT_THAT(Read(wrong_checksum), StartsWith(corrupt));
    EXPECT_THAT(Read(whole + "3,and more text\n"), StartsWith(corrupt));
  }
}

TEST_F(DelimitedReaderTest, OtherEncodingsBecomeUtf8) {
  Expect({{"\xFF\xFE\x31\0,\0\xC6\0\x3D\xD8\x00\xDE\n\0"s, "(1 'Æ😀')"},
          {"\xFE\xFF\0\x31\0,\0\xC6"s, "(1 'Æ')"},
          {"1\0,\0\xC6\0"s, "(1 'Æ')"},
          {"\xFF\xFE\x31\0,\0\xC6"s, "f.csv is not valid UTF-16LE; name its true encoding"},
          {"1,\xC6r\xF8 \x80", "(1 'Ærø €')"}});
  EXPECT_EQ(warnings, "f.csv is not UTF-8, and is read as Windows-1252; --encoding names another");
  EXPECT_THAT(Read(Repeated("1,a\n", 100'000) + "2,\xE9\n"), EndsWith("(1 'a')(2 'é')"));
  EXPECT_TRUE(Read(Repeated("1,\x80\n", 50'000)) == Repeated("(1 '€')", 50'000));
  Expect({{"1,\xB3\n", "(1 'ł')"}}, {.encoding = "ISO-8859-2"});
  // These converters hold a letter back until they have seen the next.
  Expect({{"1,Danang", "(1 'Danang')"}}, {.encoding = "WINDOWS-1258"});
  Expect({{"1,\xE7\xE9\xF4\xE4", "(1 'חיפה')"}}, {.encoding = "WINDOWS-1255"});
  EXPECT_THAT(Read("1,a\n", {.encoding = "Klingon"}), StartsWith("there is no encoding 'Klingon'"));
}

TEST_F(DelimitedReaderTest, NumbersAsPeopleWriteThem) {
  schema = TableOf(
      {{.name = "a", .type = Type::Decimal(12, 3)}, {.name = "b", .type = TypeId::kBigInt}});
  Expect({{"a;b\n1,5;1.234\n-1.234,5; 7 \n", "(1.500 1234)(-1234.500 7)"},
          {"a;b\n1.5;1,234\n", "(1.500 1234)"},
          {"a,b\n(1.5),7-\n", "(-1.500 -7)"},
          {"a,b\n\"1,234.5\",\"1,234\"\n", "(1234.500 1234)"},
          {"a,b\n1.234,1\u00A0234\n\u22121,1'234'567\n", "(1.234 1234)(-1.000 1234567)"},
          {"a,b\nNA,NULL\n\\N,\"#N/A\"\n", "(NULL NULL)(NULL NULL)"}});
  for (const std::string contents : {"a;b\n1.234;1\n", "a;b\n1,234;1\n", "a,b\n\"1,234\",1\n"}) {
    EXPECT_THAT(Read(contents), testing::ContainsRegex("line 2: '1.234' .* ambiguous.* --decimal"));
  }
  Expect({{"a;b\n1.234;1\n", "(1234.000 1)"}}, {.decimal_separator = ','});
  Expect({{"a;b\n1.234;1\n", "(1.234 1)"}}, {.decimal_separator = '.'});
  EXPECT_THAT(Read("a;b\n1.5;1\n", {.decimal_separator = ','}),
              HasSubstr("which --decimal changes"));
  EXPECT_THAT(Read("a;b\n" + Repeated("1,234;1\n", 20'000) + "1,5;2\n"),
              EndsWith("(1.234 1)(1.500 2)"));
}

TEST_F(DelimitedReaderTest, DatesAsPeopleWriteThem) {
  schema = OneColumn(TypeId::kDate);
  for (const std::string date :
       {"2024-03-25", " 2024/3/25 ", "2024.03.25", "20240325", "25/03/2024", "3/25/2024",
        "25.3.2024", "25-03-2024", "25 Mar 2024", "25-MAR-2024", "\"March 25th, 2024\"",
        "\"Mon, 25 Mar 2024\"", "2024-03-25 00:00:00", "3/25/2024 12:00 AM"}) {
    Expect({{"v\n" + date, "(2024-03-25)"}});
  }
  Expect(
      {{"v\n03/04/2024\n25/04/2024\n", "(2024-04-03)(2024-04-25)"},
       {"v\n03/04/2024\n04/25/2024\n", "(2024-03-04)(2024-04-25)"},
       {"v\n03.04.2024\n", "(2024-04-03)"},
       {"v\n03/04/2024\n",
        "f.csv, line 2: '03/04/2024' in column 1 (v) is ambiguous: the day or the month may come "
        "first; use --date-order dmy or mdy"}});
  EXPECT_THAT(Read("v\n03/04/2024\n", {.max_errors = 5}), HasSubstr("ambiguous"));
  EXPECT_THAT(Read("v\n25/04/24\n"), HasSubstr("its year has two digits; use --date-order"));
  EXPECT_THAT(Read("v\n30/02/2024\n"), HasSubstr("is not a valid DATE"));
  Expect({{"v\n03/04/2024\n3/4/69\n", "(2024-03-04)(1969-03-04)"}},
         {.date_order = DateOrder::kMonthDayYear});
  EXPECT_THAT(Read("v\n" + Repeated("03/04/2024\n", 20'000) + "25/04/2024\n"),
              StartsWith("(2024-04-03)"));

  schema = OneColumn(TypeId::kTimestamp);
  Expect({{"v\n25/03/2024 1:05:09 pm\n25 Mar 2024 12:30 AM\n2024-03-25T10:00+02:00\n",
           "(2024-03-25 13:05:09)(2024-03-25 00:30:00)(2024-03-25 08:00:00)"}});
}

TEST_F(DelimitedReaderTest, FractionAfterManyIntegersIsAnErrorInAnIntegerColumn) {
  Expect({{"id\n" + Repeated("1\n", 100'000) + "2.75\n",
           "f.csv, line 100002: '2.75' in column 1 (id) cannot be stored exactly as INTEGER"}});
}

TEST_F(DelimitedReaderTest, EmptyRowsAreKeptUnlessTheyCannotBeRows) {
  const std::string contents = "id,name\n1,a\n,\n,,,\n";
  Expect({{contents, "(1 'a')(NULL NULL)"}});
  EXPECT_THAT(warnings, HasSubstr("1 row has only empty fields; --skip-empty-rows"));
  Expect({{contents, "(1 'a')"}}, {.skip_empty_rows = true});
  schema.columns[0].not_null = true;
  Expect({{contents, "(1 'a')"}});
}

TEST_F(DelimitedReaderTest, ListOfColumnsOverridesTheHeader) {
  Expect({{"a,1\n", "(1 'a')"}, {"label,key\na,1\n", "(1 'a')"}}, {.columns = {"name", "id"}});
  EXPECT_THAT(Read("a\n", {.columns = {"name"}}), HasSubstr("use --header or --no-header"));
  Expect({{"a,b,c\n\"\nid,name\n1,a\n", "(1 'a')"}}, {.skip_lines = 2});
}

TEST_F(DelimitedReaderTest, BadRowsAreSetAsideUpToTheLimit) {
  const std::string contents = "id,name\n1,a\nx,\"b\nb\"\r\n3\n4,\"d\"d\n5,e\n";
  Expect({{contents, "(1 'a')(5 'e')"}}, {.max_errors = 3});
  EXPECT_EQ(rejects, "3: x,\"b\nb\"\n5: 3\n6: 4,\"d\"d\n");
  EXPECT_THAT(
      Read(contents, {.max_errors = 2}),
      testing::ContainsRegex("^f.csv, line 6: .* more than the 2 that --max-errors allows"));
  EXPECT_THAT(Read("id,name\n1,\"a\n2,b\n", {.max_errors = 9}), HasSubstr("never closed"));
  EXPECT_TRUE(Read("id,name\n" + Repeated("1,a\nx,b\n2\n", 20'000), {.max_errors = 40'000}) ==
              Repeated("(1 'a')", 20'000));
  EXPECT_THAT(rejects, EndsWith("60000: x,b\n60001: 2\n"));
}

std::string RandomText(std::mt19937& random, std::string_view alphabet, size_t max_size) {
  std::string text(random() % (max_size + 1), ' ');
  for (char& byte : text) byte = alphabet[random() % alphabet.size()];
  return text;
}

TEST_F(DelimitedReaderTest, QuotesAcrossManyBlocks) {
  constexpr unsigned kSeed = 1;
  SCOPED_TRACE(StrCat("seed ", kSeed));
  std::mt19937 random(kSeed);
  std::string contents = "id,name\n";
  std::string expected;
  for (int id = 0; id < 60'000; ++id) {
    const bool quoted = random() % 2 == 0;
    const size_t max_size = id % 20'000 == 0 ? 300'000 : 12;
    const std::string value = quoted ? RandomText(random, "\",\n\ra1", max_size)
                                     : "x" + RandomText(random, "\"a", max_size);
    const std::string escaped = absl::StrReplaceAll(value, {{"\"", "\"\""}});
    contents += StrCat(id, ",", quoted ? StrCat("\"", escaped, "\"") : value, "\n");
    expected += StrCat("(", id, " '", value, "')");
  }
  EXPECT_TRUE(Read(contents) == expected);
  EXPECT_TRUE(Read(Gzip(contents)) == expected);
  const size_t lines = std::count(contents.begin(), contents.end(), '\n');
  EXPECT_EQ(Read(contents + "x,y\n"),
            StrCat("f.csv, line ", lines + 1, ": 'x' in column 1 (id) is not a valid INTEGER"));
}

TEST(SizeOfWholeRecordsTest, AgreesWithTheSplitterOnEveryPrefix) {
  constexpr unsigned kSeed = 2;
  SCOPED_TRACE(StrCat("seed ", kSeed));
  std::mt19937 random(kSeed);
  for (int round = 0; round < 20'000; ++round) {
    const std::string text = RandomText(random, "\"\",\na", 20) + "\n";
    RecordSplitter splitter(text, {});
    size_t whole = 0;
    while (!splitter.done()) {
      splitter.Next({});
      if (splitter.has_fault() && splitter.TakeFault().is_fatal) break;
      const size_t end = text.size() - splitter.rest().size();
      for (size_t size = whole; size < end; ++size) {
        ASSERT_EQ(SizeOfWholeRecords(text.substr(0, size), {}), whole) << text.substr(0, size);
      }
      whole = end;
      ASSERT_EQ(SizeOfWholeRecords(text.substr(0, whole), {}), whole) << text;
    }
  }
}

}  // namespace
}  // namespace starbit
