// MERGE is a join of the source with the table. A CASE numbers each pair by the first WHEN that it
// meets, and each column of the new row is a CASE on that number.

#include <algorithm>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/expr/type_rules.h"
#include "query/bind/bind_from.h"
#include "query/bind/bind_statement.h"
#include "query/bind/common_tables.h"
#include "query/bind/project_builder.h"
#include "query/bind/write_rows.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

class MergeBinder {
 public:
  using Action = ast::MergeAction;

  MergeBinder(BindContext& context, const ast::Merge& merge, const Table& table,
              const Surroundings& surroundings)
      : context_(context),
        merge_(merge),
        table_(table),
        target_(context, surroundings),
        source_(context, surroundings),
        both_(context, surroundings) {}

  StatusOr<BoundWrite> Bind() && {
    STARBIT_RETURN_IF_ERROR(Join());
    STARBIT_RETURN_IF_ERROR(ChooseActions());
    // The branches of a CASE for each column, and last for the name of the action.
    std::vector<std::vector<ExprPtr>> branches(table_.schema.columns.size() + 1);
    std::vector<ExprPtr> deletes;
    for (size_t i = 0; i < merge_.actions.size(); ++i) {
      const Action& action = merge_.actions[i];
      STARBIT_ASSIGN_OR_RETURN(const ExprPtr is_chosen,
                               MakeCompare(CompareOp::kEqual, chosen_, Number(i)));
      if (action.kind == Action::Kind::kDelete) deletes.push_back(is_chosen);
      if (action.kind != Action::Kind::kInsert && action.kind != Action::Kind::kUpdate) continue;
      STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> row, BindNewRow(action, is_chosen));
      row.push_back(MakeTypedConstant(
          Value::Varchar(action.kind == Action::Kind::kInsert ? "INSERT" : "UPDATE")));
      for (size_t column = 0; column < row.size(); ++column) {
        if (row[column] != nullptr)
          branches[column].insert(branches[column].end(), {is_chosen, row[column]});
      }
    }
    WrittenRows rows = {std::move(node_), {}, locator_};
    for (std::vector<ExprPtr>& own : branches) {
      own.push_back(&own == &branches.back() ? MakeTypedConstant(Value::Varchar("DELETE"))
                                             : target_.ColumnAt(rows.values.size()));
      STARBIT_ASSIGN_OR_RETURN(rows.values.emplace_back(),
                               own.size() == 1 ? own[0] : MakeCase(own));
    }
    rows.merge_action = std::move(rows.values.back());
    rows.values.pop_back();
    if (!deletes.empty()) rows.only_deletes = MakeOr(std::move(deletes));
    return MakeWrite(context_, BoundWrite::Kind::kMerge, table_, std::move(rows),
                     {merge_.target.returning, merge_.target.alias, target_.surroundings()});
  }

 private:
  static ExprPtr Number(size_t position) {
    return MakeConstant(Value::Of(TypeId::kInteger, position));
  }

  bool Concerns(Action::Rows rows) const {
    return std::ranges::count(merge_.actions, rows, &Action::rows) > 0;
  }

  Scope& ScopeOf(const Action& action) {
    if (action.rows == Action::Rows::kMatched) return both_;
    return action.rows == Action::Rows::kOnlyInSource ? source_ : target_;
  }

  // Puts a column with `value` beside those of `node`.
  ExprPtr AddBeside(PlanPtr& node, const ExprPtr& value, std::string_view name) {
    ProjectBuilder projection(context_);
    projection.AddAllOf(*node);
    ExprPtr column = projection.Add(value, name);
    node = std::move(projection).Build(std::move(node));
    return column;
  }

  Status Join() {
    std::unique_ptr<ScanNode> stored = BindScan(table_, merge_.target.alias, target_);
    locator_ = AddLocator(context_, *stored);
    STARBIT_ASSIGN_OR_RETURN(PlanPtr source,
                             BindFrom(context_, *merge_.target.other_tables, source_));
    target_.UseAll();
    source_.UseAll();
    both_ = target_;
    Scope source_columns = source_;
    std::vector<ExprPtr> conditions;
    for (const ast::Name& name : merge_.using_columns) {
      STARBIT_ASSIGN_OR_RETURN(const NamedValue own, target_.Resolve("", name));
      STARBIT_ASSIGN_OR_RETURN(const NamedValue other, source_columns.Resolve("", name));
      STARBIT_ASSIGN_OR_RETURN(
          conditions.emplace_back(),
          context_.source.Locate(name.offset,
                                 MakeCompare(CompareOp::kEqual, own.value, other.value)));
      source_columns.Redefine(name.text, nullptr);
    }
    both_.Append(std::move(source_columns));
    if (merge_.target.where != nullptr) {
      STARBIT_ASSIGN_OR_RETURN(
          conditions,
          ExprBinder(context_, both_, {"the ON of a MERGE"}).BindConjuncts(merge_.target.where));
    }
    JoinKind kind = Concerns(Action::Rows::kOnlyInSource) ? JoinKind::kLeft : JoinKind::kInner;
    if (Concerns(Action::Rows::kOnlyInTarget)) {
      kind = kind == JoinKind::kLeft ? JoinKind::kFull : JoinKind::kRight;
      lacks_source_ =
          MakeIsNull(AddBeside(source, MakeTypedConstant(Value::Boolean(true)), "in_source"));
    }
    node_ = MakeJoin(kind, std::move(source), std::move(stored), std::move(conditions));
    return OkStatus();
  }

  ExprPtr TestOf(Action::Rows rows) const {
    if (rows == Action::Rows::kOnlyInTarget) return lacks_source_;
    ExprPtr lacks_target = MakeIsNull(locator_);
    if (rows == Action::Rows::kOnlyInSource) return lacks_target;
    return MakeNot(lacks_source_ == nullptr ? lacks_target : MakeOr({lacks_target, lacks_source_}));
  }

  // Keeps the rows on which an action has an effect.
  Status ChooseActions() {
    Subqueries subqueries;
    std::vector<ExprPtr> branches;
    const ExprPtr none = MakeTypedConstant(Value::Null(TypeId::kInteger));
    for (size_t i = 0; i < merge_.actions.size(); ++i) {
      const Action& action = merge_.actions[i];
      STARBIT_ASSIGN_OR_RETURN(std::vector<ExprPtr> terms,
                               ExprBinder(context_, ScopeOf(action), {"WHEN", &subqueries})
                                   .BindConjuncts(action.condition));
      terms.insert(terms.begin(), TestOf(action.rows));
      branches.push_back(MakeAnd(std::move(terms)));
      branches.push_back(action.kind == Action::Kind::kNothing ? none : Number(i));
    }
    branches.push_back(none);
    subqueries.JoinNeeded(branches, node_);
    STARBIT_ASSIGN_OR_RETURN(const ExprPtr number, MakeCase(std::move(branches)));
    chosen_ = AddBeside(node_, number, "action");
    node_ = MakeFilter(std::move(node_), {MakeNot(MakeIsNull(chosen_))});
    return OkStatus();
  }

  // The values that an action gives, with null for DEFAULT. Sets `targets` to their columns.
  StatusOr<std::vector<ExprPtr>> BindValuesOf(const Action& action, const Clause& clause,
                                              Targets& targets) {
    std::vector<ExprPtr> values;
    ast::NameList names = action.columns;
    if (action.values == Action::Values::kListed) {
      if (action.row.empty()) return values;
      ExprBinder binder(context_, source_, clause);
      for (const ast::Expr* expr : action.row) {
        STARBIT_ASSIGN_OR_RETURN(values.emplace_back(), expr->kind == ast::ExprKind::kDefault
                                                            ? ExprPtr()
                                                            : binder.Bind(*expr));
      }
    } else {
      std::vector<NamedValue> columns;
      STARBIT_RETURN_IF_ERROR(source_.Expand({.kind = ast::ExprKind::kStar}, columns));
      for (const NamedValue& column : columns) {
        values.push_back(column.value);
        if (action.values == Action::Values::kByName) names.push_back({column.name, action.offset});
      }
    }
    STARBIT_ASSIGN_OR_RETURN(targets, ColumnsToFill(context_, table_.schema, names));
    if (values.size() != targets.size())
      return context_.source.Error(action.offset, "this action needs ", targets.size(),
                                   " values, not ", values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (values[i] != nullptr)
        STARBIT_RETURN_IF_ERROR(CheckTakesValues(context_, *targets[i], action.offset));
    }
    return values;
  }

  // It has null for the columns that keep their values.
  StatusOr<std::vector<ExprPtr>> BindNewRow(const Action& action, const ExprPtr& is_chosen) {
    const TableSchema& schema = table_.schema;
    Subqueries subqueries;
    const Clause clause = {"MERGE", &subqueries};
    std::vector<ExprPtr> row;
    if (!action.assignments.empty()) {
      STARBIT_ASSIGN_OR_RETURN(
          row, BindAssignments(context_, ScopeOf(action), clause, schema, action.assignments));
    } else {
      if (action.rows == Action::Rows::kOnlyInTarget)
        return context_.source.Error(action.offset, "this UPDATE needs a SET");
      Targets targets;
      STARBIT_ASSIGN_OR_RETURN(const std::vector<ExprPtr> values,
                               BindValuesOf(action, clause, targets));
      STARBIT_ASSIGN_OR_RETURN(
          row, MakeNewRow(context_, schema, targets, values, action.offset, subqueries));
      for (size_t i = 0; i < row.size() && action.kind == Action::Kind::kUpdate; ++i) {
        if (std::ranges::count(targets, &schema.columns[i]) == 0) row[i] = nullptr;
      }
    }
    ColumnSet needed;
    for (const ExprPtr& value : row) {
      if (value != nullptr) needed.AddColumnsOf(*value);
    }
    subqueries.DrawOnlyWhere(is_chosen);
    subqueries.JoinNeeded(needed, node_);
    return row;
  }

  BindContext& context_;
  const ast::Merge& merge_;
  const Table& table_;
  Scope target_;
  Scope source_;
  Scope both_;
  PlanPtr node_;
  ExprPtr locator_;
  ExprPtr lacks_source_;  // Null if every row has one.
  ExprPtr chosen_;        // The position of the row's action.
};

}  // namespace

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::Merge& merge) {
  STARBIT_ASSIGN_OR_RETURN(const Table* table, context.FindTable(merge.target.table));
  WithClause with;
  STARBIT_ASSIGN_OR_RETURN(const Surroundings surroundings, with.Bind(context, merge.target.with));
  return MergeBinder(context, merge, *table, surroundings).Bind();
}

}  // namespace starbit
