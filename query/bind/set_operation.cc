// UNION is a grouping of all rows. INTERSECT and EXCEPT are semi and anti joins in which NULLs
// match; with ALL, equal rows are first numbered, so that each copy meets at most one of the other
// side.

#include "query/bind/set_operation.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "query/bind/bind_view.h"
#include "query/bind/grouping.h"
#include "query/bind/project_builder.h"
#include "query/plan/plan_tree.h"

namespace starbit {
namespace {

// Text holds a value of any type.
StatusOr<std::vector<Type>> CommonTypes(const std::vector<Relation>& inputs) {
  std::vector<Type> types(inputs[0].columns.size());
  for (size_t i = 0; i < types.size(); ++i) {
    for (const Relation& input : inputs) {
      const Type type = input.columns[i].value->type;
      const bool is_text = type.id == TypeId::kVarchar || types[i].id == TypeId::kVarchar;
      const StatusOr<Type> common = is_text ? Type(TypeId::kVarchar) : CommonType(types[i], type);
      if (!common.ok()) return WithContext(common.status(), StrCat("column ", i + 1));
      types[i] = *common;
    }
  }
  return types;
}

// Gives each input a column of its own for each position, of the type that all have there.
StatusOr<std::vector<Type>> Align(BindContext& context, std::vector<Relation>& inputs) {
  STARBIT_ASSIGN_OR_RETURN(std::vector<Type> types, CommonTypes(inputs));
  for (Relation& input : inputs) {
    ProjectBuilder projection(context);
    for (size_t i = 0; i < types.size(); ++i) {
      ExprPtr& value = input.columns[i].value;
      STARBIT_ASSIGN_OR_RETURN(value, MakeCast(value, types[i]));
      value = projection.Add(value, input.columns[i].name);
    }
    input.node = std::move(projection).Build(std::move(input.node));
  }
  return types;
}

Relation WithoutDuplicates(BindContext& context, Relation rows) {
  Grouping groups(context);
  for (const NamedValue& column : rows.columns) groups.AddGroup(column.value);
  rows.node = std::move(groups).Build(std::move(rows.node));
  return rows;
}

// Returns a column that counts the copies of each row from 1.
ExprPtr NumberCopies(BindContext& context, Relation& rows) {
  ExprPtr copy = context.NewColumn("copy", TypeId::kBigInt);
  auto window = std::make_unique<WindowNode>();
  for (const NamedValue& column : rows.columns) window->partition_by.push_back(column.value);
  window->calls.push_back({copy->column, WindowFunction::kRowNumber});
  window->inputs.push_back(std::move(rows.node));
  rows.node = std::move(window);
  return copy;
}

StatusOr<Relation> MatchRows(BindContext& context, JoinKind kind, bool all,
                             std::vector<Relation> inputs) {
  STARBIT_RETURN_IF_ERROR(Align(context, inputs).status());
  Relation left = std::move(inputs[0]);
  for (Relation& right : std::span(inputs).subspan(1)) {
    std::vector<ExprPtr> conditions;
    for (size_t i = 0; i < left.columns.size(); ++i) {
      STARBIT_ASSIGN_OR_RETURN(
          conditions.emplace_back(),
          MakeCompare(CompareOp::kNotDistinct, left.columns[i].value, right.columns[i].value));
    }
    if (all) {
      const ExprPtr copy = NumberCopies(context, left);
      STARBIT_ASSIGN_OR_RETURN(conditions.emplace_back(),
                               MakeCompare(CompareOp::kEqual, copy, NumberCopies(context, right)));
    }
    left.node = MakeJoin(kind, std::move(left.node), std::move(right.node), std::move(conditions));
  }
  if (all) return left;
  return WithoutDuplicates(context, std::move(left));
}

// Gives each input the columns that any has, with NULL for those that it lacks.
void AlignByName(std::vector<Relation>& inputs) {
  std::vector<NamedValue> all;
  const auto position_of = [&](std::string_view name) -> size_t {
    return std::ranges::find_if(all,
                                [&](const NamedValue& own) { return SameName(own.name, name); }) -
           all.begin();
  };
  for (const Relation& input : inputs) {
    for (const NamedValue& column : input.columns) {
      if (position_of(column.name) == all.size())
        all.push_back({column.name, MakeConstant(Value())});
    }
  }
  for (Relation& input : inputs) {
    for (NamedValue& column : std::exchange(input.columns, all))
      input.columns[position_of(column.name)].value = std::move(column.value);
  }
}

}  // namespace

StatusOr<Relation> MakeUnionAll(BindContext& context, std::vector<Relation> inputs,
                                uint32_t offset) {
  STARBIT_ASSIGN_OR_RETURN(const std::vector<Type> types,
                           context.source.Locate(offset, Align(context, inputs)));
  auto node = std::make_unique<UnionAllNode>();
  std::vector<NamedValue> columns = inputs[0].columns;
  for (size_t i = 0; i < columns.size(); ++i) {
    ExprPtr& value = columns[i].value;
    value = context.NewColumnFor(QuoteName(columns[i].name), *value);
    node->columns.push_back(value->column);
    if (types[i].id == TypeId::kNull) value = MakeConstant(Value());
  }
  for (Relation& input : inputs) {
    node->sources.push_back(input.node->Outputs());
    node->inputs.push_back(std::move(input.node));
  }
  return Relation{std::move(node), std::move(columns)};
}

StatusOr<Relation> BindSetOperation(BindContext& context, const ast::SetOperation& operation,
                                    const Surroundings& surroundings) {
  std::vector<Relation> inputs;
  STARBIT_RETURN_IF_ERROR(
      BindSetInputs(context, operation, operation.inputs, surroundings, inputs));
  return CombineSetInputs(context, operation, std::move(inputs));
}

Status BindSetInputs(BindContext& context, const ast::SetOperation& operation,
                     std::span<const ast::Query> queries, const Surroundings& surroundings,
                     std::vector<Relation>& inputs) {
  for (const ast::Query& query : queries) {
    STARBIT_ASSIGN_OR_RETURN(Relation input, BindQuery(context, query, surroundings));
    const size_t width = input.columns.size();
    if (operation.by_name) {
      STARBIT_RETURN_IF_ERROR(CheckDistinctNames(context, input, query.start));
    } else if (!inputs.empty() && width != inputs[0].columns.size()) {
      return context.source.Error(
          query.start, "this query has ", width, width == 1 ? " column" : " columns",
          ", but the first of its set operation has ", inputs[0].columns.size());
    }
    inputs.push_back(std::move(input));
  }
  return OkStatus();
}

StatusOr<Relation> CombineSetInputs(BindContext& context, const ast::SetOperation& operation,
                                    std::vector<Relation> inputs) {
  using SetKind = ast::SetOperation::Kind;
  if (operation.by_name) AlignByName(inputs);
  const uint32_t offset = operation.inputs[1].start;
  STARBIT_RETURN_IF_ERROR(context.CountTable(offset));
  if (operation.kind != SetKind::kUnion) {
    const JoinKind kind = operation.kind == SetKind::kIntersect ? JoinKind::kSemi : JoinKind::kAnti;
    return context.source.Locate(offset,
                                 MatchRows(context, kind, operation.all, std::move(inputs)));
  }
  STARBIT_ASSIGN_OR_RETURN(Relation rows, MakeUnionAll(context, std::move(inputs), offset));
  if (operation.all) return rows;
  return WithoutDuplicates(context, std::move(rows));
}

}  // namespace starbit
