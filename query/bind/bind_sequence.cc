// CREATE, ALTER and DROP SEQUENCE.

#include <algorithm>
#include <utility>

#include "query/bind/bind_statement.h"
#include "query/bind/expr_binder.h"
#include "query/bind/table_definition.h"

namespace starbit {
namespace {

// Leaves `value` as it is if there is no `option`.
Status ReadSequenceOption(BindContext& context, const ast::Expr* option, int64_t usual,
                          int64_t& value) {
  if (option == nullptr) return OkStatus();
  value = usual;
  if (option->kind == ast::ExprKind::kDefault) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const Value given,
                           BindConstant(context, *option, "a sequence", TypeId::kBigInt));
  if (given.is_null())
    return context.source.Error(option->offset, "an option of a sequence cannot be NULL");
  value = given.As<int64_t>();
  return OkStatus();
}

// A sequence without an id takes the usual values for the options that are not given.
Status ApplySequenceOptions(BindContext& context, ast::SequenceOptions options, uint32_t offset,
                            Sequence& sequence) {
  static constexpr ast::Expr kUsual = {.kind = ast::ExprKind::kDefault};
  for (const ast::Expr** option : {&options.min, &options.max, &options.start, &options.restart}) {
    if (sequence.id == 0 && *option == nullptr) *option = &kUsual;
  }
  const Type type = options.type.value_or(TypeId::kBigInt);
  if (!type.is_integer())
    return context.source.Error(offset, "a sequence gives integers, not ", type.ToString());
  const auto least = static_cast<int64_t>(BoundsOf(type).min);
  const auto greatest = static_cast<int64_t>(std::min<Int128>(BoundsOf(type).max, INT64_MAX));
  STARBIT_RETURN_IF_ERROR(ReadSequenceOption(context, options.increment, 1, sequence.increment));
  const bool ascends = sequence.increment > 0;
  STARBIT_RETURN_IF_ERROR(
      ReadSequenceOption(context, options.min, ascends ? 1 : least, sequence.min));
  STARBIT_RETURN_IF_ERROR(
      ReadSequenceOption(context, options.max, ascends ? greatest : -1, sequence.max));
  STARBIT_RETURN_IF_ERROR(ReadSequenceOption(
      context, options.start, ascends ? sequence.min : sequence.max, sequence.start));
  STARBIT_RETURN_IF_ERROR(
      ReadSequenceOption(context, options.restart, sequence.start, sequence.value));
  sequence.has_begun &= options.restart == nullptr;
  sequence.cycles = options.cycles.value_or(sequence.cycles);
  if (sequence.increment == 0)
    return context.source.Error(offset, "the INCREMENT of a sequence cannot be 0");
  if (sequence.min >= sequence.max)
    return context.source.Error(offset, "the MINVALUE of a sequence must be below its MAXVALUE");
  for (const int64_t value : {sequence.start, sequence.value}) {
    if (value >= sequence.min && value <= sequence.max) continue;
    return context.source.Error(offset, "the values of this sequence are from ", sequence.min,
                                " to ", sequence.max, ", so it cannot be at ", value);
  }
  if (!options.owner) return OkStatus();
  sequence.owner = 0;
  if (options.owner->column.empty()) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const Table* owner, context.FindTable(options.owner->table));
  STARBIT_RETURN_IF_ERROR(CheckEquallyLasting(context, sequence.schema_name,
                                              owner->schema.schema_name, "OWNED BY", offset));
  sequence.owner = owner->id;
  return context.FindColumn(owner->schema, options.owner->column).status();
}

// Null if it is missing and may be.
StatusOr<const Sequence*> FindSequenceToChange(const BindContext& context,
                                               const ast::TableName& name, bool may_be_missing) {
  const Sequence* sequence = context.names.FindSequence(NameOf(name));
  if (sequence != nullptr || may_be_missing) return sequence;
  STARBIT_RETURN_IF_ERROR(context.CheckSchema(name));
  return context.source.Error(name.name.offset, "there is no sequence ", QuoteName(name.name.text));
}

}  // namespace

StatusOr<Sequence> BindOwnedSequence(BindContext& context, const TableSchema& table,
                                     const ColumnSchema& column, const ast::Name& name,
                                     const ast::SequenceOptions& options) {
  Sequence sequence = {.schema_name = table.schema_name};
  const std::string base = options.name.empty() ? StrCat(table.name, "_", column.name, "_seq")
                                                : std::string(options.name.text);
  const Table* replaced = context.catalog.FindTable(table.name, table.schema_name);
  const auto is_taken = [&] {
    const Sequence* other = context.catalog.FindSequence(sequence.name, table.schema_name);
    return other != nullptr &&
           (replaced == nullptr || &replaced->schema == &table || other->owner != replaced->id);
  };
  sequence.name = base;
  for (int copy = 1; is_taken(); ++copy) sequence.name = StrCat(base, copy);
  ast::SequenceOptions typed = options;
  typed.type = column.type;
  STARBIT_RETURN_IF_ERROR(ApplySequenceOptions(context, typed, name.offset, sequence));
  return sequence;
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::CreateSequence& create) {
  const ast::Name& name = create.sequence.name;
  STARBIT_ASSIGN_OR_RETURN(const std::string_view schema_name,
                           context.SchemaForNew(create.sequence));
  if (schema_name == kTemporarySchema)
    return context.source.Error(name.offset, "a temporary sequence is not supported");
  const Sequence* existing = context.catalog.FindSequence(name.text, schema_name);
  if (existing != nullptr && create.if_exists == ast::IfExists::kKeep) return BoundNothing();
  if (existing != nullptr && create.if_exists == ast::IfExists::kFail)
    return context.source.Error(name.offset, "sequence ", QuoteQualified(schema_name, name.text),
                                " already exists");
  Sequence sequence = {.schema_name = std::string(schema_name), .name = std::string(name.text)};
  STARBIT_RETURN_IF_ERROR(ApplySequenceOptions(context, create.options, name.offset, sequence));
  if (existing != nullptr) sequence.id = existing->id;
  return BoundPutSequence{std::move(sequence)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::AlterSequence& alter) {
  STARBIT_ASSIGN_OR_RETURN(const Sequence* found,
                           FindSequenceToChange(context, alter.sequence, alter.if_exists));
  if (found == nullptr) return BoundNothing();
  Sequence sequence = *found;
  STARBIT_RETURN_IF_ERROR(
      ApplySequenceOptions(context, alter.options, alter.sequence.name.offset, sequence));
  return BoundPutSequence{std::move(sequence)};
}

StatusOr<BoundStatement> BindStatement(BindContext& context, const ast::DropSequence& drop) {
  STARBIT_ASSIGN_OR_RETURN(const Sequence* found,
                           FindSequenceToChange(context, drop.sequence, drop.if_exists));
  if (found == nullptr) return BoundNothing();
  return BoundDropSequence{found->id, drop.cascade};
}

}  // namespace starbit
