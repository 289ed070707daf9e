// COPY, and files as tables. What an option means is left to the code that reads or writes them.

#include <array>
#include <utility>

#include "query/sql/grammar.h"

namespace starbit {
namespace {

struct FileFunction {
  std::string_view name;
  std::string_view format;
};

constexpr auto kFileFunctions = std::to_array<FileFunction>({{"read_csv", "csv"},
                                                             {"read_csv_auto", "csv"},
                                                             {"read_json", "json"},
                                                             {"read_json_auto", "json"},
                                                             {"read_ndjson", "json"},
                                                             {"read_parquet", "parquet"},
                                                             {"read_files", ""}});

const FileFunction* FileFunctionAt(const Cursor& in) {
  for (const FileFunction& function : kFileFunctions) {
    if (in.At(function.name) && in.At("(", 1)) return &function;
  }
  return nullptr;
}

ast::Name ParsePath(Cursor& in) {
  if (in.kind() != TokenKind::kString) in.FailExpected("a path in single quotes");
  const uint32_t offset = in.offset();
  return {in.TakeText(), offset};
}

// One path, or several in brackets.
std::vector<ast::Name> ParsePaths(Cursor& in) {
  if (!in.Accept("[")) return {ParsePath(in)};
  std::vector<ast::Name> paths;
  do {
    paths.push_back(ParsePath(in));
  } while (in.Accept(","));
  in.Expect("]");
  return paths;
}

std::string ParseColumnList(Cursor& in) {
  std::string list;
  for (const ast::Name& column : in.ExpectNameList("a column name")) {
    list += StrCat(list.empty() ? "" : ",", column.text);
  }
  return list;
}

ast::Option ParseFileOption(Cursor& in) {
  ast::Option option = {in.ExpectLabel("the name of an option")};
  if (!in.Accept("=") && (in.At(",") || in.At(")"))) return option;
  option.value = in.At("(") ? ParseColumnList(in) : ParseOptionValue(in);
  return option;
}

std::vector<ast::Option> ParseCopyOptions(Cursor& in) {
  std::vector<ast::Option> options;
  if (!in.Accept("WITH") && !in.At("(")) return options;
  in.Expect("(");
  do {
    options.push_back(ParseFileOption(in));
  } while (in.Accept(","));
  in.Expect(")");
  return options;
}

ast::CopyTo ParseCopyTo(Cursor& in, ast::Query query) {
  in.Expect("TO");
  in.Refuse({"STDOUT"}, "COPY TO ");
  return {std::move(query), {{ParsePath(in)}, ParseCopyOptions(in)}};
}

}  // namespace

std::string ParseOptionValue(Cursor& in) {
  const std::string_view sign = in.Accept("-") ? "-" : "";
  if (in.kind() == TokenKind::kSymbol || in.kind() == TokenKind::kEnd) in.FailExpected("a value");
  return StrCat(sign, in.TakeText());
}

bool AtFiles(const Cursor& in) {
  return in.kind() == TokenKind::kString || FileFunctionAt(in) != nullptr;
}

ast::Files ParseFiles(Cursor& in) {
  const FileFunction* function = FileFunctionAt(in);
  if (function == nullptr) return {{ParsePath(in)}};
  ast::Files files = {.options = {{{"format", in.offset()}, std::string(function->format)}}};
  if (function->format.empty()) files.options.clear();
  in.Advance();
  in.Expect("(");
  files.paths = ParsePaths(in);
  while (in.Accept(",")) files.options.push_back(ParseFileOption(in));
  in.Expect(")");
  return files;
}

ast::Statement ParseCopy(Cursor& in) {
  if (in.Accept("(")) {
    ast::Query query = ParseQuery(in);
    in.Expect(")");
    return ParseCopyTo(in, std::move(query));
  }
  const ast::TableName table = ParseTableName(in);
  std::optional<ast::Option> columns;
  if (const uint32_t offset = in.offset(); in.At("("))
    columns = {{"columns", offset}, ParseColumnList(in)};
  if (in.At("TO") && columns)
    in.Fail(in.offset(), "to export some columns, write COPY (SELECT ...) TO");
  if (in.At("TO")) return ParseCopyTo(in, SelectAllFrom(in, {table}));
  if (!in.Accept("FROM")) in.FailExpected("FROM or TO");
  in.Refuse({"STDIN"}, "COPY FROM ");
  ast::CopyFrom copy = {table, {ParsePaths(in), ParseCopyOptions(in)}};
  if (columns) copy.files.options.push_back(*std::move(columns));
  return copy;
}

}  // namespace starbit
