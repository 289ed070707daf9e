// Text for which there is no table yet.

#include "tests/formats/file_fixture.h"

namespace starbit {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

using InferenceTest = FileFixture;

TEST_F(InferenceTest, SavedFormsGiveTheSameTable) {
  const std::string rows = "1,a,1.5,2024-03-25\n2,b,NA,2024-04-03\n";
  const std::string clean = "id,name,price,day\n" + rows;
  for (const std::string& contents : std::vector<std::string>{
           clean,
           "\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
           absl::StrReplaceAll(clean, {{",", "\t"}}),
           absl::StrReplaceAll(clean, {{",", "|"}, {"\n", "|\n"}}),
           absl::StrReplaceAll(clean, {{"\n", ",\n\n"}}),
           absl::StrReplaceAll(clean, {{"\n", "\r"}}),
           "id;name;price;day\n1;a;1,5;25.03.2024\n2;b;;03.04.2024",
           " id , name,price,day\n 1 ,a, 1.5 , 25/03/2024\n2,b, \\N ,03/04/2024 \n",
           R"("id","name","price","day"
"1","a","1.5","Mar 25, 2024"
"2","b","","Apr 3, 2024"
)",
           "Sales\n" + clean,
           "Sales,,,\nPrinted,2024-05-01,,\n,,,\n" + clean,
           "Sales in March, April, May, June\n\n" + clean,
           "# a, b, c, d, e\n" + clean,
       }) {
    EXPECT_EQ(Infer(contents),
              "id BIGINT, name VARCHAR, price DOUBLE, day DATE: (1 'a' 1.5 2024-03-25)(2 'b' NULL "
              "2024-04-03)")
        << contents;
  }
  EXPECT_THAT(
      warnings,
      HasSubstr("the header is on line 2, so what is above it, from '# a' on, is left out"));
}

TEST_F(InferenceTest, HeaderIsToldFromData) {
  ExpectInferred({{"a,b\nx,y\n", "a VARCHAR, b VARCHAR: ('x' 'y')"},
                  {"Codes\na,b\nx,y\n", "a VARCHAR, b VARCHAR: ('x' 'y')"},
                  {"a,b\n", "a VARCHAR, b VARCHAR: "},
                  {",a,A\n0,x,y\n", "column1 BIGINT, a VARCHAR, A_2 VARCHAR: (0 'x' 'y')"},
                  {"id,2019\n1,2\n", "id BIGINT, 2019 BIGINT: (1 2)"},
                  {"a,b\nkg,m\n1,2\n", "a VARCHAR, b VARCHAR: ('kg' 'm')('1' '2')"},
                  {"", "f.csv is empty, so it shows no columns"},
                  {"1,5;2,5\n3,5;4,5\n", "column1 DOUBLE, column2 DOUBLE: (1.5 2.5)(3.5 4.5)"},
                  {"x,1\ny,2\n", "column1 VARCHAR, column2 BIGINT: ('x' 1)('y' 2)"}});
  EXPECT_THAT(warnings, HasSubstr("the first line looks like data"));
  ExpectInferred({{"x,1\ny,2\n", "x VARCHAR, 1 BIGINT: ('y' 2)"}}, {.header = true});
  ExpectInferred({{"x,1\n", "k VARCHAR, n BIGINT: ('x' 1)"}}, {.columns = {"k", "n"}});
  EXPECT_THAT(Infer("a,b\n1,2\n3\n"), HasSubstr("line 3: expected 2 fields, but found 1"));
  file_name = "f.tbl";
  ExpectInferred({{"x|y|\nz||\n", "column1 VARCHAR, column2 VARCHAR: ('x' 'y')('z' NULL)"}});
}

TEST_F(InferenceTest, HeaderThatCouldBeARowWithNullsGivesAWarning) {
  for (const char* first : {"x,\n", "x,NA\n", "x,\\N\n"}) {
    Infer(StrCat(first, "y,2\n"));
    EXPECT_THAT(warnings, HasSubstr("could be a row with NULLs; if it is a row, use --no-header"));
  }
  for (const char* contents : {"x,NA,n\ny,2,3\n", "x,NA\ny,z\n", "x,\ny,\n"}) {
    Infer(contents);
    EXPECT_EQ(warnings, "") << contents;
  }
}

TEST_F(InferenceTest, LateFractionWidensTheColumn) {
  EXPECT_THAT(Infer("v\n" + Repeated("1\n", 100'000) + "2.75\n"),
              AllOf(StartsWith("v DOUBLE: (1.0)"), EndsWith("(1.0)(2.75)")));
  EXPECT_THAT(Infer("v\n" + Repeated("1.50\n", 100'000) + "n.a.\n"),
              AllOf(StartsWith("v VARCHAR: ('1.50')"), EndsWith("('n.a.')")));
}

TEST_F(InferenceTest, LateQuotedCommaIsOneField) {
  EXPECT_THAT(Infer("id,name\n" + Repeated("1,a\n", 100'000) + "2,\"b,c\"\n"),
              EndsWith("(1 'a')(2 'b,c')"));
}

TEST_F(InferenceTest, CodesKeepEveryCharacter) {
  for (const std::string code : {"12345678901234567890", "02134", "41_10_1", "+4722000000", "0x1F",
                                 "1e999", "1e-999", "192.168.100.200", "555 123 456", "1.2.10",
                                 "1,2", "10-11-12", "2024-01-01 00:00:00.123456789"}) {
    EXPECT_EQ(Infer("id,v\n1,7\n2,\"" + code + "\"\n"),
              "id BIGINT, v VARCHAR: (1 '7')(2 '" + code + "')");
    EXPECT_EQ(Infer("id,v\n2,\"" + code + "\"\n"), "id BIGINT, v VARCHAR: (2 '" + code + "')");
  }
}

TEST_F(InferenceTest, TypesHoldEveryDigit) {
  ExpectInferred({
      {"v\n9223372036854775807\n-1\n+1\n", "v BIGINT: (9223372036854775807)(-1)(1)"},
      {"v\n10.357019999999999\n1e3\n0.10000000000000001\n",
       "v DOUBLE: (10.357019999999999)(1000.0)(0.1)"},
      {"v\n9007199254740993\n0.5\n", "v DECIMAL(38,1): (9007199254740993.0)(0.5)"},
      {"v\n0.12345678901234567891\n", "v DECIMAL(38,20): (0.12345678901234567891)"},
      {"v\nTRUE\nfalse\nNA\n", "v BOOLEAN: (true)(false)(NULL)"},
      {"v\n2024-01-01\n2024-01-01T10:00:00Z\n",
       "v TIMESTAMP: (2024-01-01 00:00:00)(2024-01-01 10:00:00)"},
      {"v\nNan\nInf\n", "v VARCHAR: ('Nan')('Inf')"},
      {"a;b\n1.234;0,5\n", "a BIGINT, b DOUBLE: (1234 0.5)"},
      {"a,b\n\"1,234\",0.5\n", "a BIGINT, b DOUBLE: (1234 0.5)"},
  });
}

TEST_F(InferenceTest, AmbiguityNamesTheOption) {
  ExpectInferred({{"v\n(1.5)\n", "v VARCHAR: ('(1.5)')"}});
  EXPECT_THAT(warnings,
              HasSubstr("if '(1.5)' is a negative number, give it a number type with --types"));
  EXPECT_THAT(Infer("id,day\n1,03/04/2024\n"), HasSubstr("use --date-order dmy or mdy"));
  EXPECT_THAT(Infer("id;v\n1;1.234\n"), HasSubstr("--decimal"));
  ExpectInferred({{"a,b\n03/04/2024,25/04/2024\n", "a DATE, b DATE: (2024-04-03 2024-04-25)"},
                  {"v\n3/25/24\n", "v VARCHAR: ('3/25/24')"}});
  EXPECT_THAT(warnings, HasSubstr("column v is kept as text; if it holds dates"));
  ExpectInferred({{"v\n3/25/24\n", "v DATE: (2024-03-25)"}},
                 {.date_order = DateOrder::kMonthDayYear});
}

TEST_F(InferenceTest, NaIsACountryUnlessToldOtherwise) {
  const std::string contents = "country,people\nNA,3\nNO,NA\n";
  ExpectInferred({{"country,people\nNA,3\n", "country VARCHAR, people BIGINT: ('NA' 3)"}});
  EXPECT_EQ(warnings, "");
  ExpectInferred({{contents, "country VARCHAR, people BIGINT: ('NA' 3)('NO' NULL)"}});
  EXPECT_THAT(warnings,
              HasSubstr("stays text in country; to make it NULL there too, use --null NA"));
  ExpectInferred({{contents, "country VARCHAR, people BIGINT: (NULL 3)('NO' NULL)"}},
                 {.null_text = "NA"});
  EXPECT_EQ(warnings, "");
}

TEST_F(InferenceTest, StrayTextAmongNumbersIsPointedOut) {
  ExpectInferred({{"k,v\na,#DIV/0!\nb,2\nTotal,2\n",
                   "k VARCHAR, v VARCHAR: ('a' '#DIV/0!')('b' '2')('Total' '2')"}});
  EXPECT_THAT(warnings,
              AllOf(HasSubstr("column v is kept as text; most of it is numbers, but not '#DIV/0!'"),
                    HasSubstr("the last row says 'Total'")));
}

TEST_F(InferenceTest, StrayQuoteLosesNoRow) {
  EXPECT_TRUE(Infer("id,name\n1,5\" pipe\n" + Repeated("2,b\n", 50'000) + "3,6\" pipe\n") ==
              "id BIGINT, name VARCHAR: (1 '5\" pipe')" + Repeated("(2 'b')", 50'000) +
                  "(3 '6\" pipe')");
}

TEST_F(InferenceTest, FilesAreJoinedByName) {
  EXPECT_EQ(InferPaths({directory.Write("a.csv", "n,day\n1,03/04/2024\n"),
                        directory.Write("empty.csv", ""),
                        directory.Write("b.tsv", "DAY\tn\tnote\n25/04/2024\t2.5\tx\n")}),
            "n DOUBLE, day DATE, note VARCHAR: (1.0 2024-04-03 NULL)(2.5 2024-04-25 'x')");
  EXPECT_EQ(warnings,
            "a.csv lacks columns that other files have; they are NULL in its rows, and `starbit "
            "import` makes a table of each kind of file");
}

TEST_F(InferenceTest, ColumnsAreLimited) {
  EXPECT_EQ(Infer(Repeated("a,", 10'000) + "a\n"),
            "f.csv, line 1: there are more than the limit of 10000 columns");
}

class JsonLinesTest : public FileFixture {
 protected:
  JsonLinesTest() { file_name = "f.jsonl"; }
};

TEST_F(JsonLinesTest, KeysAreMatchedToColumns) {
  schema.columns[1].default_value = Value::Varchar("none");
  Expect({{R"({"id":1,"name":"a\n\u00e6\"","NAME":1})",
           "f.jsonl, line 1: the object has the key 'NAME' twice"},
          {"{\"NAME\": \"\\u00e6\\\"\", \"id\": "
           "1}\r\n\n{\"id\":\"2\",\"name\":null}\n{}\n{\"name\":\"\"}",
           "(1 'æ\"')(2 NULL)(NULL 'none')(NULL '')"},
          {R"({"name":{"a": [1, "}"]} , "id":1e2})", R"((100 '{"a": [1, "}"]}'))"},
          {R"({"id":2.75})",
           "f.jsonl, line 1: '2.75' in column 1 (id) cannot be stored exactly as INTEGER"},
          {R"({"age":1})",
           "f.jsonl, line 1: the object has the key 'age', but the columns are id, name"}});
}

TEST_F(JsonLinesTest, MalformedLinesAreBadRows) {
  for (const std::string line :
       {R"({"id":1)", R"({"id":1}{"id":2})", R"({"id":1} x)", R"({"id":tru})", R"({"id":1,})",
        R"({"id":1 2})", "7", R"({"name":"\x"})", R"({"id":})", R"({"name":[1})",
        R"({"name":"a})"}) {
    const std::string contents = "{\"id\":0}\n" + line + "\n{\"id\":3}\n";
    EXPECT_THAT(Read(contents),
                StartsWith("f.jsonl, line 2: the line is not one whole JSON object"))
        << line;
    EXPECT_EQ(Read(contents, {.max_errors = 1}), "(0 NULL)(3 NULL)") << line;
  }
}

TEST_F(JsonLinesTest, TypesFollowTheJson) {
  file_name = "no extension";
  ExpectInferred({{"{\"a\":NaN}\n{\"a\":-Infinity}\n{\"a\":1}", "a DOUBLE: (nan)(-inf)(1.0)"}});
  ExpectInferred(
      {{R"({"a":"12","b":12345678901234567890123,"c":true,"d":"2024-02-29","e":1.234,"f":null})",
        "a VARCHAR, b VARCHAR, c BOOLEAN, d DATE, e DOUBLE, f VARCHAR: ('12' "
        "'12345678901234567890123' true 2024-02-29 1.234 NULL)"}});
  EXPECT_THAT(Infer(Repeated("{\"a\":1}\n", 30'000) + "{\"b\":\"x\",\"a\":2.75}\n{\"c\":1}\n"),
              AllOf(StartsWith("a DOUBLE, b VARCHAR, c BIGINT: (1.0 NULL NULL)"),
                    EndsWith("(2.75 'x' NULL)(NULL NULL 1)")));
}

}  // namespace
}  // namespace starbit
