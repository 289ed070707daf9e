#include "formats/delimited_reader.h"

#include <zlib.h>

#include <random>
#include <string>
#include <utility>
#include <vector>

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "compute/text.h"
#include "formats/delimited/dialect.h"
#include "formats/delimited/record_splitter.h"
#include "tests/temp_directory.h"

namespace starbit {
namespace {

using namespace std::string_literals;  // NOLINT(google-build-using-namespace)

TableSchema Table(std::vector<ColumnSchema> columns) {
  return {.name = "t", .columns = std::move(columns)};
}

TableSchema OneColumn(Type type) { return Table({{.name = "v", .type = type}}); }

std::string Gzip(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
  std::string compressed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_out = compressed.size();
  deflate(&stream, Z_FINISH);
  compressed.resize(stream.total_out);
  deflateEnd(&stream);
  return compressed;
}

class DelimitedReaderTest : public testing::Test {
 protected:
  // The rows as in "(1 'a')(2 NULL)", or the error without the file's directory.
  std::string Read(const std::string& contents, const LoadOptions& options = {}) const {
    const std::string path = directory.Write(file_name, contents);
    // This little memory gives the smallest blocks.
    const WorkContext work{.threads = 4, .memory = MemoryBudget(uint64_t{8} << 20)};
    std::vector<Chunk> chunks;
    const Status status =
        ReadDelimited(FileSystem::Real(), path, schema, options, work, [&](const Chunk& chunk) {
          chunks.push_back(chunk);
          return OkStatus();
        });
    if (!status.ok()) return std::string(MessageOf(status).substr(directory.path().size() + 1));
    std::string rows;
    for (const Chunk& chunk : chunks) {
      for (size_t row = 0; row < chunk.rows; ++row) {
        std::vector<std::string> values;
        for (const Vector& column : chunk.columns) {
          const Value value = column.Get(row);
          const bool is_text = value.type() == TypeId::kVarchar && !value.is_null();
          values.push_back(is_text ? "'" + ToText(value) + "'" : ToText(value));
        }
        rows += "(" + absl::StrJoin(values, " ") + ")";
      }
    }
    return rows;
  }

  using Cases = std::vector<std::pair<std::string, std::string>>;

  void Expect(const Cases& cases, const LoadOptions& options = {}) const {
    for (const auto& [contents, expected] : cases) {
      EXPECT_EQ(Read(contents, options), expected) << "from " << contents.substr(0, 200);
    }
  }

  TempDirectory directory;
  std::string file_name = "f.csv";
  TableSchema schema =
      Table({{.name = "id", .type = TypeId::kInteger}, {.name = "name", .type = TypeId::kVarchar}});
};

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
          {"1|\n", "f.tbl, line 1: expected 2 fields, but found 1, starting with '1'"},
          {"1|a|\n2|b",
           "f.tbl, line 2: the line does not end with a delimiter, as the first row does"}});
}

TEST_F(DelimitedReaderTest, AmbiguousDelimiterMustBeGiven) {
  file_name = "f";
  Expect({{"1;a,b\n",
           "f, line 1: more than one delimiter fits the first line; choose with --delimiter"}},
         {.header = false});
  Expect({{"1;a,b\n", "(1 'a,b')"}}, {.delimiter = ';', .header = false});
}

TEST_F(DelimitedReaderTest, HeaderChoosesColumns) {
  schema.columns[0].not_null = true;
  Expect({{"id\n7\n", "(7 NULL)"},
          {"name\na\n",
           "f.csv, line 1: the header lacks the column id, which is NOT NULL and has no default"},
          {"\nid,ID\n", "f.csv, line 2: the header names 'ID' twice"},
          {"id,nome\n",
           "f.csv, line 1: the header names 'nome' in column 2, but the columns of t are id, name"},
          {"1,a\n",
           "f.csv, line 1: the header names '1' in column 1, but the columns of t are id, name; if "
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
       {"NA,a\n",
        "f.csv, line 1: 'NA' in column 1 (id) is not a valid INTEGER; if it stands for NULL, use "
        "--null 'NA'"},
       {"1,\n",
        "f.csv, line 1: the empty field in column 2 (name) stands for NULL, but the column is NOT "
        "NULL"},
       {"1,\xE6\n",
        "f.csv, line 1: '\\xe6' in column 2 (name) is not valid UTF-8; convert the file to that "
        "encoding"},
       {"1,a\n2,b,\n",
        "f.csv, line 2: expected 2 fields, but found 3, starting with '2'; a value that holds the "
        "delimiter needs quotes"},
       {"1,a\n2,\"b\n3,c\n", "f.csv, line 2: the quote that opens column 2 is never closed"},
       {"1,\"a\"b\n",
        "f.csv, line 1: column 2 goes on after the quoted text 'a'; inside quotes, write a quote "
        "twice"},
       {"1,a\n2,\"" + std::string(size_t{17} << 20, '\n'),
        "f.csv, line 2: the record is longer than the limit of 16 MiB; is a closing quote "
        "missing?"},
       {"\xFF\xFE\x31\0"s,
        "f.csv, line 1: the file is UTF-16 or binary; convert it to UTF-8 text"}},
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

TEST_F(DelimitedReaderTest, OtherTypesAreExactOrRefused) {
  schema = Table({{.name = "a", .type = Type::Decimal(20, 2)},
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

TEST_F(DelimitedReaderTest, DamagedGzipIsAnError) {
  const std::string whole = Gzip("id,name\n1,a\n2,b\n");
  for (size_t size = 2; size < whole.size(); ++size) {
    Expect({{whole.substr(0, size), "f.csv is cut short: its gzip stream has no end"}});
  }
  std::string wrong_checksum = whole;
  wrong_checksum[whole.size() - 6] ^= 1;
  Expect({{wrong_checksum, "f.csv is a corrupt gzip file: incorrect data check"},
          {whole + "3,c\n", "f.csv is a corrupt gzip file: incorrect header check"}});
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
    while (!splitter.done() && splitter.Next({}).ok()) {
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
