#pragma once

#include <array>
#include <forward_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/work_context.h"
#include "query/catalog/catalog.h"
#include "query/catalog/definition_text.h"
#include "query/catalog/name_resolver.h"
#include "query/plan/plan.h"
#include "query/sql/ast.h"
#include "query/sql/source.h"

namespace starbit {

class ExprBinder;
struct BindSession;

inline ObjectName NameOf(const ast::TableName& name) {
  return {name.database.text, name.schema.text, name.name.text};
}

// A column that a subquery reads from a query round it.
struct OuterReference {
  const ExprBinder* owner;  // Binds the clause in which the column is at home.
  ColumnId column;
};

// What the parts of the binder share while they bind one statement.
struct BindContext {
  // It views its arguments.
  BindContext(Source statement, const Catalog& tables, std::span<const Value> values,
              const BindSession& connection);

  // For another plan of the same statement, in which no sequence can change.
  BindContext Aside();

  // Adds to the depth of the binder's recursion while it lives.
  class Descent {
   public:
    Descent(BindContext& context, int levels) : context_(context), levels_(levels) {
      context.depth += levels;
    }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { context_.depth -= levels_; }

    // Fails beyond the limit.
    Status Check(uint32_t offset) const;

   private:
    BindContext& context_;
    int levels_;
  };

  // A table of the database, which a view or a system table is not. Null if it is missing and may
  // be.
  StatusOr<const Table*> FindTable(const ast::TableName& name, bool may_be_missing = false) const;
  // Null if there is none.
  const View* FindView(const ast::TableName& name) const;
  // Fails unless the name has no schema, or one that exists and can be changed.
  Status CheckSchema(const ast::TableName& name) const;
  // The `schema_name` of an object that is to be made.
  StatusOr<std::string_view> SchemaForNew(const ast::TableName& name) const;
  // Suggests the nearest of the tables, the views and `more`.
  Status NoSuchTable(const ast::TableName& name, std::vector<std::string_view> more = {}) const;

  StatusOr<ColumnId> FindColumn(const TableSchema& table, const ast::Name& name) const;
  // Refuses a column that is named twice.
  StatusOr<std::vector<ColumnId>> FindColumns(const TableSchema& table,
                                              std::span<const ast::Name> listed) const;

  // Adds a column to the plan, and returns a reference to it.
  ExprPtr NewColumn(std::string name, Type type);
  // Likewise, for a table's or a file's.
  ExprPtr NewStoredColumn(std::string name, Type type);
  // Likewise, for one that holds `value`.
  ExprPtr NewColumnFor(std::string name, const Expr& value);
  // DECIMAL(38,0) also stands for a sum of integers. Whether `expr` has that type from a
  // declaration.
  bool IsDeclaredWide(const Expr& expr) const;
  // `expr` with a type that a result or a table can have. A bare NULL becomes an INTEGER, and an
  // INTERVAL text, unless it is a table's column or the settings say otherwise.
  StatusOr<ExprPtr> WithResultType(const ExprPtr& expr) const;
  // `expr` as SQL over the plan's columns, cut short if it is very long.
  std::string Format(const Expr& expr) const;
  // A view of `text` that lasts as long as the context.
  std::string_view Keep(std::string text) { return kept.emplace_front(std::move(text)); }

  // Counts a table, subquery, window or set operation against the statement's limit.
  Status CountTable(uint32_t offset);
  // Counts a group, an aggregate or a window call, each of which is compared with those before it.
  // Also fails if the statement is cancelled.
  Status CountCall(uint32_t offset);
  // Whether the query being bound reads `column` from a query round it.
  bool IsOuterColumn(ColumnId column) const;

  Source source;  // The statement, or the view being bound.
  const Catalog& catalog;
  std::span<const Value> parameters;
  const BindSession& session;
  NameResolver names;                   // Those of the statement, or of the view being bound.
  bool has_unknown_parameters = false;  // See BindToExamine.

  Plan plan;
  std::forward_list<std::string> kept;
  std::vector<OuterReference> outer_references;  // Those of the subqueries being bound.
  std::vector<const View*> open_views;           // Those being bound, outermost first.
  // The columns of DECIMAL(38,0) or INTERVAL that have their type from a table. They ascend.
  std::vector<ColumnId> declared;
  std::optional<int64_t> now_micros;  // Read once for the statement.
  bool may_change_sequences = true;
  std::shared_ptr<SharedSequence> random_draws;  // See draws.h. Made on first use, with the seed.
  std::array<int64_t, 2> random_seed = {};
  size_t draws = 0;  // The volatile calls so far.
  int depth = 0;
  int tables = 0;
  size_t calls = 0;
  size_t alias_weight = 0;
};

}  // namespace starbit
