#include "table/catalog_changes.h"

#include <algorithm>
#include <utility>

#include "table/schema_changes.h"

namespace starbit {

void PutSchema(Edit& edit, NamedSchema schema) {
  edit.changed = true;
  edit.after.schemas.EraseIf(
      [&](const NamedSchema& other) { return SameName(other.name, schema.name); });
  edit.after.schemas.Append(std::move(schema));
}

void PutView(Edit& edit, View view) {
  DropView(edit, view.schema_name, view.name);
  edit.after.views.Append(std::move(view));
}

SequenceId PutSequence(Edit& edit, Sequence sequence) {
  edit.changed = true;
  if (sequence.id == 0) sequence.id = edit.after.next_id++;
  const SequenceId id = sequence.id;
  edit.after.sequences.EraseIf([&](const Sequence& other) { return other.id == id; });
  edit.after.sequences.Append(std::move(sequence));
  return id;
}

Status DropSchema(Edit& edit, std::string_view name, bool cascade) {
  const Manifest& before = edit.before.manifest();
  const auto refuse = [&](std::string_view kind, std::string_view member) {
    return FailedPrecondition("cannot drop schema ", QuoteName(name), ": it holds the ", kind, " ",
                              QuoteName(member), Remedy("add CASCADE to drop all that it holds"));
  };
  for (const Table& table : before.tables) {
    if (!SameName(table.schema.schema_name, name)) continue;
    STARBIT_RETURN_IF_ERROR(cascade ? DropTable(edit, table.id, cascade)
                                    : refuse("table", table.schema.name));
  }
  for (const View& view : before.views) {
    if (!SameName(view.schema_name, name)) continue;
    if (!cascade) return refuse("view", view.name);
    DropView(edit, name, view.name);
  }
  for (const Sequence& sequence : before.sequences) {
    if (!SameName(sequence.schema_name, name)) continue;
    STARBIT_RETURN_IF_ERROR(cascade ? DropSequence(edit, sequence.id, cascade)
                                    : refuse("sequence", sequence.name));
  }
  edit.changed = true;
  edit.after.schemas.EraseIf([&](const NamedSchema& other) { return SameName(other.name, name); });
  return OkStatus();
}

void DropView(Edit& edit, std::string_view schema_name, std::string_view name) {
  edit.changed = true;
  edit.after.views.EraseIf([&](const View& view) {
    return SameName(view.name, name) && SameName(view.schema_name, schema_name);
  });
}

Status DropSequence(Edit& edit, SequenceId id, bool cascade) {
  const Manifest& before = edit.before.manifest();
  for (const Table& table : before.tables) {
    for (size_t i = 0; i < table.schema.columns.size(); ++i) {
      if (table.schema.columns[i].sequence != id || edit.after.FindTable(table.id) == nullptr)
        continue;
      if (!cascade) {
        return FailedPrecondition("cannot drop sequence ", QuoteName(before.FindSequence(id)->name),
                                  ": column ", QuoteName(table.schema.columns[i].name),
                                  " of table ", table.schema.SqlName(), " draws from it",
                                  Remedy("add CASCADE to drop that default too"));
      }
      ColumnSchema& column = edit.Modify(table.id).schema.columns[i];
      column.sequence = 0;
      column.identity = ColumnSchema::Identity::kNone;
    }
  }
  edit.changed = true;
  edit.after.sequences.EraseIf([&](const Sequence& other) { return other.id == id; });
  return OkStatus();
}

void DropUnusedSequences(Edit& edit, TableId owner) {
  edit.after.sequences.EraseIf([&](const Sequence& sequence) {
    return sequence.owner == owner &&
           std::ranges::none_of(edit.after.tables, [&](const Table& table) {
             return std::ranges::count(table.schema.columns, sequence.id, &ColumnSchema::sequence) >
                    0;
           });
  });
}

}  // namespace starbit
