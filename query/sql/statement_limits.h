#pragma once

// Bounds on a statement. They keep every recursive walk of its trees short and within the stack.

#include <cstddef>

namespace starbit {

inline constexpr size_t kMaxStatementBytes = size_t{64} << 20;

// Parentheses, calls, CASEs and queries inside one another.
inline constexpr int kMaxNesting = 200;

// In a row, as in ((a OR b) OR c). They count as one level of nesting.
inline constexpr size_t kMaxOpeningParentheses = 10'000;
// The levels of an expression's tree. A chain of ANDs or of ORs is one level.
inline constexpr int kMaxExprHeight = 400;

// The terms of an expression, where `x BETWEEN a AND b` and the like count `x` for each use.
inline constexpr size_t kMaxExprWeight = 4'000'000;

// Tables and derived tables in one FROM clause.
inline constexpr int kMaxJoinedTables = 256;
// Tables, subqueries, windows and set operations in one statement, with those of its views.
inline constexpr int kMaxTables = 1000;
// The binder's recursion, which also passes through views and aliases. An operator is one level.
inline constexpr int kMaxBindDepth = 1000;
// The steps of a plan on the way from any table to the result.
inline constexpr int kMaxPlanDepth = 1000;
// The terms that all uses of aliases in a statement stand for.
inline constexpr size_t kMaxAliasWeight = 1'000'000;
// Groups, aggregates and window calls in one statement.
inline constexpr size_t kMaxCalls = 20'000;
inline constexpr size_t kMaxUnionInputs = 10'000;
inline constexpr size_t kMaxGroupingSets = 4096;
// The n of `$n`.
inline constexpr uint32_t kMaxParameterNumber = 1'000'000;
// Columns of a table or of a result, and likewise sort keys and arguments.
inline constexpr size_t kMaxColumns = 10'000;

}  // namespace starbit
