#pragma once

#include <memory>
#include <string_view>

#include "base/status.h"
#include "query/sql/source.h"
#include "query/sql/statement.h"
#include "starbit/script.h"

namespace starbit {

// One statement's syntax tree. It views the text that it was parsed from.
struct ParsedStatement {
  // Whether running the statement may change the database.
  bool writes() const;

  Source source;
  std::unique_ptr<ast::Arena> arena;
  ast::Statement statement;
  bool explain = false;
  bool analyze = false;            // EXPLAIN ANALYZE, which only a query may have.
  std::vector<ast::Set> settings;  // The SETTINGS clause, which holds for this statement alone.
  size_t parameter_count = 0;
  std::vector<std::string> parameter_names;  // Empty if they are numbered.
  bool changes_sequence = false;
};

// Parses one statement, with or without a `;`. Errors count their position from `start`.
StatusOr<ParsedStatement> Parse(std::string_view sql, TextPosition start);

// Parses a name of up to three parts. The result views `text` and `arena`.
StatusOr<ast::TableName> ParseName(std::string_view text, ast::Arena& arena);

}  // namespace starbit
