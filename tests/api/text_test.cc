// The public scanner, text writer and UTF-8 check.

#include "starbit/text.h"

#include "base/strings.h"
#include "starbit/script.h"
#include "tests/api/api_helpers.h"
#include "tests/temp_directory.h"

namespace starbit::text_test {
namespace {

// Each piece but spaces, after the first letter of its kind.
std::string Scan(SqlScanner& scanner, std::string_view text) {
  std::string pieces;
  while (!text.empty()) {
    const SqlScanner::Piece piece = scanner.Next(text);
    text.remove_prefix(piece.text.size());
    if (piece.kind == SqlScanner::Kind::kSpace) continue;
    pieces += StrCat(std::string(1, " CSQWY"[static_cast<int>(piece.kind)]), "<", piece.text, ">");
  }
  return pieces;
}

TEST(SqlScannerTest, TellsQuotesAndCommentsFromTheRest) {
  SqlScanner scanner;
  EXPECT_EQ(Scan(scanner, "blå_1<='it''s --' \"a\"\"'\" `b` /* ' /* */ */-2 -- it's\n;"),
            "W<blå_1>Y<<>Y<=>S<'it''s --'>Q<\"a\"\"'\">Q<`b`>C</* ' /* */ */>Y<->W<2>"
            "C<-- it's\n>Y<;>");
  EXPECT_FALSE(scanner.is_in_quotes() || scanner.is_in_block_comment());
}

TEST(SqlScannerTest, ContinuesOnTheNextLine) {
  SqlScanner scanner;
  EXPECT_EQ(Scan(scanner, "a 'b\n"), "W<a>S<'b\n>");
  EXPECT_TRUE(scanner.is_in_quotes());
  EXPECT_EQ(Scan(scanner, "/* c' /* d /*\n"), "S</* c'>C</* d /*\n>");
  EXPECT_EQ(Scan(scanner, "*/ '\n"), "C<*/ '\n>");
  EXPECT_TRUE(scanner.is_in_block_comment());
  EXPECT_FALSE(scanner.is_in_quotes());
  EXPECT_EQ(Scan(scanner, "*/e"), "C<*/>W<e>");
}

TEST(SqlScannerTest, Unquotes) {
  const auto unquoted = [](std::string_view text) { return SqlScanner().Next(text).Unquoted(); };
  EXPECT_EQ(unquoted("'it''s' x"), "it's");
  EXPECT_EQ(unquoted("''''"), "'");
  EXPECT_EQ(unquoted("''"), "");
  EXPECT_EQ(unquoted("\"a''\"\"\""), "a''\"");
  EXPECT_EQ(unquoted("'open"), "open");
  EXPECT_EQ(unquoted("word"), "word");
}

class TextWriterTest : public StarFixture {
 protected:
  std::string Write(const std::string& sql, const TextOptions& options) {
    Result result = db.Query(sql).value();
    const TextWriter writer = TextWriter::Make(result.fields(), options).value();
    std::string text = writer.header();
    while (const std::optional<Batch> batch = result.Next().value()) writer.Append(*batch, text);
    return text;
  }
};

TEST_F(TextWriterTest, KeepsNullApartFromTextThatLooksLikeIt) {
  const std::string sql = "SELECT NULL AS \"a,b\", '' AS c, 'NA' AS d, '=\"1\"' AS e";
  EXPECT_EQ(Write(sql, {}), "\"a,b\",c,d,e\n,\"\",NA,\"=\"\"1\"\"\"\n");
  EXPECT_EQ(Write(sql, {.header = false, .null_text = "NA", .guard_formulas = true}),
            "NA,\"\",\"NA\",\"'=\"\"1\"\"\"\n");
  EXPECT_EQ(Write(sql, {.format = FileFormat::kJsonLines}),
            "{\"a,b\":null,\"c\":\"\",\"d\":\"NA\",\"e\":\"=\\\"1\\\"\"}\n");
}

TEST_F(TextWriterTest, WritesWhatCopyDoes) {
  const TempDirectory directory;
  const std::string sql =
      "SELECT city || '\t|\n', qty / 3, qty * 1.50, 'nan'::DOUBLE, qty > 4, DATE '2024-02-29', "
      "shop_id FROM sale LEFT JOIN shop ON shop_id = id ORDER BY qty";
  for (const auto& [name, format] : {std::pair{"f.csv", FileFormat::kCsv},
                                     {"f.tsv", FileFormat::kTsv},
                                     {"f.jsonl", FileFormat::kJsonLines}}) {
    ASSERT_EQ(db.Execute(StrCat("COPY (", sql, ") TO ", QuoteString(directory.PathOf(name)))),
              absl::OkStatus());
    EXPECT_EQ(Write(sql, {.format = format}), directory.Read(name));
  }
}

TEST_F(TextWriterTest, RefusesWhatItCannotWrite) {
  const std::vector<Field> fields = {{"a", TypeId::kVarchar}};
  EXPECT_TRUE(
      absl::IsInvalidArgument(TextWriter::Make(fields, {.format = FileFormat::kParquet}).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(TextWriter::Make(fields, {.null_text = "a,b"}).status()));
}

TEST(Utf8Test, RefusesEveryKindOfMalformedSequenceWhereverItLies) {
  for (size_t before = 0; before < 70; ++before) {
    const std::string ascii(before, 'a');
    for (const char* good : {"", "\xC2\x80", "\xED\x9F\xBF", "\xEF\xBF\xBF", "\xF4\x8F\xBF\xBF"}) {
      EXPECT_TRUE(IsValidUtf8(ascii + good)) << before;
    }
    // A stray continuation, a cut one, overlong forms, a surrogate, and one beyond U+10FFFF.
    for (const char* bad : {"\x80", "\xE2\x82", "\xC0\xAF", "\xE0\x9F\xBF", "\xED\xA0\x80",
                            "\xF4\x90\x80\x80", "\xFF"}) {
      EXPECT_FALSE(IsValidUtf8(ascii + bad)) << before;
      EXPECT_FALSE(IsValidUtf8(StrCat(ascii, bad, ascii))) << before;
    }
  }
}

TEST(JsonStringTest, EscapesQuotesAndControlsOnly) {
  std::string out = "x";
  AppendJsonString("é\"\\\n\x01/", out);
  EXPECT_EQ(out, R"(x"é\"\\\n\u0001/")");
}

}  // namespace
}  // namespace starbit::text_test
