#include "query/sql/cursor.h"

#include <array>
#include <new>
#include <string>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

bool IsLiteralSyntax(const ast::Expr* expr) {
  if (expr->kind == ast::ExprKind::kCast) expr = expr->args[0];
  return expr->args.empty() && !expr->reads_rows;
}

// How often the meaning of `node` repeats its first operand.
size_t UsesOfFirstOperand(const ast::Expr& node, ast::ExprList args) {
  switch (node.kind) {
    case ast::ExprKind::kBetween:
      return 2;
    case ast::ExprKind::kSimpleCase:
      return args.size() / 2;
    case ast::ExprKind::kIn:
      return std::all_of(args.begin() + 1, args.end(), IsLiteralSyntax) ? 1 : args.size() - 1;
    default:
      return 1;
  }
}

// Whether one letter is changed, added or left out, or two are swapped.
bool IsTypoOf(std::string_view word, std::string_view keyword) {
  const auto same = [](char a, char b) { return absl::ascii_toupper(a) == b; };
  const size_t head =
      std::mismatch(word.begin(), word.end(), keyword.begin(), keyword.end(), same).first -
      word.begin();
  word.remove_prefix(head);
  keyword.remove_prefix(head);
  const size_t tail =
      std::mismatch(word.rbegin(), word.rend(), keyword.rbegin(), keyword.rend(), same).first -
      word.rbegin();
  word.remove_suffix(tail);
  keyword.remove_suffix(tail);
  if (word.size() == 2 && keyword.size() == 2)
    return same(word[0], keyword[1]) && same(word[1], keyword[0]);
  return std::max(word.size(), keyword.size()) == 1;
}

// What to add to a syntax error at or just after `word`, which may have been taken for an alias.
std::string AdviceOn(std::string_view word) {
  if (IsReservedWord(word)) return "";
  for (const std::string_view keyword :
       {"SELECT", "FROM", "WHERE", "GROUP", "ORDER", "HAVING", "LIMIT", "JOIN", "UNION", "INSERT",
        "UPDATE", "DELETE", "CREATE", "TABLE", "BETWEEN", "DISTINCT"}) {
    if (IsTypoOf(word, keyword)) return StrCat("; is ", word, " meant to be ", keyword, "?");
  }
  for (const std::string_view clause : {"FORMAT", "SAMPLE", "MINUS", "REGEXP", "PLACING"}) {
    if (SameName(word, clause)) return StrCat("; ", clause, " is not supported");
  }
  return "";
}

}  // namespace

Cursor::Nested::Nested(Cursor& cursor) : cursor_(cursor) {
  if (++cursor.nesting_ > kMaxNesting) {
    cursor.Fail(cursor.offset(),
                StrCat("the statement nests deeper than ", kMaxNesting, " levels"));
  }
}

std::string_view Cursor::TextSince(uint32_t start) const {
  if (!status_.ok()) return {};
  const Token& last = tokens_[next_ - 1];
  return source_.text.substr(start, last.offset + last.size - start);
}

bool Cursor::AtName(size_t ahead) const {
  return kind(ahead) == TokenKind::kQuotedName ||
         (kind(ahead) == TokenKind::kWord && !IsReservedWord(text(ahead)));
}

bool Cursor::Accept(std::string_view first, std::string_view second) {
  if (!At(first) || !At(second, 1)) return false;
  next_ += 2;
  return true;
}

bool Cursor::AcceptComma(size_t items) {
  if (items >= kMaxColumns && At(","))
    Fail(offset(), StrCat("this list has more than ", kMaxColumns, " items"));
  if (!Accept(",")) return false;
  if (kind() == TokenKind::kSymbol) return !At(")") && !At(";");
  constexpr auto kClauses = std::to_array<std::string_view>(
      {"EXCEPT", "FETCH", "FROM", "GROUP", "HAVING", "INTERSECT", "LIMIT", "OFFSET", "ON", "ORDER",
       "QUALIFY", "UNION", "WHEN", "WHERE", "WINDOW"});
  return kind() != TokenKind::kEnd &&
         (kind() != TokenKind::kWord || AtName() ||
          std::ranges::none_of(kClauses, [&](std::string_view word) { return At(word); }));
}

void Cursor::Expect(std::string_view word) {
  if (Accept(word)) return;
  FailExpected(absl::ascii_isalpha(word[0]) ? word : StrCat("\"", word, "\""));
}

ast::Name Cursor::ExpectName(std::string_view what) {
  if (kind() == TokenKind::kWord && !AtName()) {
    Fail(offset(), StrCat("expected ", what, ", found the reserved word ", text(),
                          "; as a name it needs double quotes"));
  }
  return ExpectLabel(what);
}

ast::Name Cursor::ExpectLabel(std::string_view what) {
  if (kind() != TokenKind::kWord && kind() != TokenKind::kQuotedName) FailExpected(what);
  const uint32_t start = offset();
  return {TakeText(), start};
}

std::vector<ast::Name> Cursor::ExpectNameList(std::string_view what) {
  std::vector<ast::Name> names;
  Expect("(");
  do {
    names.push_back(ExpectName(what));
  } while (AcceptComma(names.size()));
  Expect(")");
  return names;
}

uint32_t Cursor::ExpectCount(std::string_view what, uint32_t min, uint32_t max) {
  uint32_t count = 0;
  if (!absl::SimpleAtoi(ToAbsl(text()), &count) || count < min || count > max) {
    FailExpected(StrCat(what, " from ", min, " to ", max));
    return min;
  }
  Advance();
  return count;
}

std::string_view Cursor::TakeText() {
  const std::string_view whole = text();
  const bool quoted = kind() == TokenKind::kString || kind() == TokenKind::kQuotedName;
  Advance();
  if (!quoted) return whole;
  const std::string_view inner = whole.substr(1, whole.size() - 2);
  if (inner.find(whole[0]) == std::string_view::npos) return inner;
  auto* copy = static_cast<char*>(arena_.memory.allocate(inner.size(), 1));
  size_t size = 0;
  for (size_t i = 0; i < inner.size(); i += inner[i] == whole[0] ? 2 : 1) copy[size++] = inner[i];
  return {copy, size};
}

void Cursor::Fail(uint32_t at, std::string_view message) {
  if (status_.ok()) status_ = source_.Error(at, message);
  next_ = tokens_.size() - 1;
}

void Cursor::FailExpected(std::string_view what) {
  std::string found = StrCat("\"", text(), "\"");
  if (kind() == TokenKind::kEnd) found = "the end of the statement";
  if (kind() == TokenKind::kString) found = "a string";
  if (kind() == TokenKind::kQuotedName) found = "a quoted name";
  std::string advice = kind() == TokenKind::kWord ? AdviceOn(text()) : "";
  if (advice.empty() && next_ > 0 && tokens_[next_ - 1].kind == TokenKind::kWord) {
    advice = AdviceOn(TextSince(tokens_[next_ - 1].offset));
  }
  Fail(offset(), StrCat("expected ", what, ", found ", found, advice));
}

void Cursor::FailUnsupported(std::string_view feature) {
  Fail(offset(), StrCat(feature, " is not supported"));
}

void Cursor::Refuse(std::initializer_list<std::string_view> words, std::string_view prefix) {
  for (const std::string_view word : words) {
    if (At(word)) FailUnsupported(StrCat(prefix, word));
  }
}

void Cursor::CountTable() {
  if (++tables_ > kMaxTables) {
    Fail(offset(), StrCat("the statement has more than ", kMaxTables, " tables and subqueries"));
  }
}

uint32_t Cursor::TakeParameter() {
  const bool needs_number = At("$");
  const uint32_t end = offset() + 1;
  Advance();
  const bool is_named = needs_number && kind() == TokenKind::kWord;
  if (is_named ? parameter_count_ > parameter_names_.size() : !parameter_names_.empty())
    Fail(end - 1, "a statement cannot have both named and numbered parameters");
  if (is_named) {
    const std::string_view name = TakeText();
    const size_t number =
        std::ranges::find_if(parameter_names_, [&](auto other) { return SameName(other, name); }) -
        parameter_names_.begin();
    if (number >= kMaxColumns)
      Fail(end - 1, StrCat("the statement has more than ", kMaxColumns, " named parameters"));
    if (number < parameter_names_.size()) return number;
    parameter_names_.push_back(name);
    return parameter_count_++;
  }
  if (!needs_number && (kind() != TokenKind::kNumber || offset() != end)) return parameter_count_++;
  const uint32_t number = ExpectCount("a parameter number", 1, kMaxParameterNumber);
  parameter_count_ = std::max(parameter_count_, number);
  return number - 1;
}

const ast::Expr* Cursor::NewExpr(const ast::Expr& node, ast::ExprList args) {
  auto* expr = new (arena_.memory.allocate(sizeof(ast::Expr), alignof(ast::Expr))) ast::Expr(node);
  expr->reads_rows = node.kind == ast::ExprKind::kColumn || node.query != nullptr;
  if (args.empty() || !status_.ok()) return expr;
  expr->args = NewList(args);
  size_t weight = 1 + (UsesOfFirstOperand(node, args) - 1) * args[0]->weight;
  for (const ast::Expr* arg : args) {
    expr->height = std::max<uint16_t>(expr->height, arg->height + 1);
    expr->reads_rows |= arg->reads_rows;
    weight += arg->weight;
  }
  // An ordering of rows compares each of their values twice.
  if (args[0]->kind == ast::ExprKind::kRow && node.kind != ast::ExprKind::kIn) weight *= 2;
  expr->weight = static_cast<uint32_t>(weight);
  if (expr->height > kMaxExprHeight) {
    Fail(node.offset, StrCat("the expression nests deeper than ", kMaxExprHeight, " levels"));
  } else if (weight > kMaxExprWeight) {
    Fail(node.offset, StrCat("the expression has more than ", kMaxExprWeight, " terms"));
  }
  return expr;
}

}  // namespace starbit
