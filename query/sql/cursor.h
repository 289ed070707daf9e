#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <memory_resource>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/status.h"
#include "query/sql/ast.h"
#include "query/sql/lexer.h"
#include "query/sql/source.h"

namespace starbit {

// The parser's place among the tokens. The first failure is kept and moves the cursor to the end,
// so the grammar's functions need no error paths: they run out, and their result is discarded.
class Cursor {
 public:
  // Counts one level of the parser's recursion while it lives, and fails beyond the limit.
  class Nested {
   public:
    explicit Nested(Cursor& cursor);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --cursor_.nesting_; }

   private:
    Cursor& cursor_;
  };

  Cursor(const Source& source, std::vector<Token> tokens, ast::Arena& arena)
      : source_(source), tokens_(std::move(tokens)), arena_(arena) {}

  const Status& status() const { return status_; }

  TokenKind kind(size_t ahead = 0) const { return token(ahead).kind; }
  uint32_t offset() const { return token(0).offset; }
  std::string_view text(size_t ahead = 0) const {
    return {source_.text.data() + token(ahead).offset, token(ahead).size};
  }
  // From byte `start` to the end of the last token taken.
  std::string_view TextSince(uint32_t start) const;

  // Whether a token is `word`: a symbol, or a keyword given in capitals.
  bool At(std::string_view word, size_t ahead = 0) const {
    return token(ahead).size == word.size() && SameName(text(ahead), word);
  }
  // Whether a token is a quoted name or a word that is not reserved.
  bool AtName(size_t ahead = 0) const;

  // Whether the token is an alias without AS.
  bool AtBareAlias() const {
    return AtName() && !(At("SETTINGS") && At("=", 2)) && !At("PREWHERE");
  }

  void Advance() { next_ = std::min(next_ + 1, tokens_.size() - 1); }
  bool Accept(std::string_view word) {
    if (!At(word)) return false;
    Advance();
    return true;
  }
  // Takes both words or neither.
  bool Accept(std::string_view first, std::string_view second);
  // The comma after the first `items` of a list that may have no more than a table has columns.
  // One that ends the list is taken too, but gives false.
  bool AcceptComma(size_t items);
  void Expect(std::string_view word);

  // `what` is for the error, such as "a column name".
  ast::Name ExpectName(std::string_view what);
  // Likewise where even a reserved word can only be a name.
  ast::Name ExpectLabel(std::string_view what);
  // Names with commas between them, in parentheses.
  std::vector<ast::Name> ExpectNameList(std::string_view what);
  // A whole number from `min` to `max`.
  uint32_t ExpectCount(std::string_view what, uint32_t min, uint32_t max);
  // Takes the token, and returns its text without any quotes.
  std::string_view TakeText();

  void Fail(uint32_t at, std::string_view message);
  void FailExpected(std::string_view what);
  void FailUnsupported(std::string_view feature);
  // Fails if the token is one of `words`, which begin syntax that is not supported.
  void Refuse(std::initializer_list<std::string_view> words, std::string_view prefix = "");

  // Counts a table against the statement's limit.
  void CountTable();

  // Takes `?`, `?n`, `$n` or `$name`, and returns the parameter's number from 0.
  uint32_t TakeParameter();
  uint32_t parameter_count() const { return parameter_count_; }
  const std::vector<std::string_view>& parameter_names() const { return parameter_names_; }

  void NoteSequenceChange() { changes_sequence_ = true; }
  bool changes_sequence() const { return changes_sequence_; }

  // A copy in the arena.
  std::string_view NewText(const std::string& text) {
    return {NewList(std::span(text)).data(), text.size()};
  }

  // Copies to the arena. `args` become the node's, and set its height and weight.
  const ast::Expr* NewExpr(const ast::Expr& node, ast::ExprList args = {});

  template <typename T>
  std::span<const T> NewList(std::span<const T> list) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* copy = std::pmr::polymorphic_allocator<T>(&arena_.memory).allocate(list.size());
    std::uninitialized_copy(list.begin(), list.end(), copy);
    return {copy, list.size()};
  }

  template <typename T>
  std::span<const T> NewList(const std::vector<T>& list) {
    return NewList(std::span<const T>(list));
  }

  const ast::Query* NewQuery(ast::Query query) {
    return &arena_.subqueries.emplace_front(std::move(query));
  }

 private:
  const Token& token(size_t ahead) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  const Source& source_;
  std::vector<Token> tokens_;
  ast::Arena& arena_;
  size_t next_ = 0;
  int nesting_ = 0;
  int tables_ = 0;
  uint32_t parameter_count_ = 0;
  std::vector<std::string_view> parameter_names_;
  bool changes_sequence_ = false;
  Status status_;
};

}  // namespace starbit
