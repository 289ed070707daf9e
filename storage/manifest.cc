#include "storage/manifest.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status.h"

namespace starbit {
namespace {

size_t PositionOfTable(const SharedList<Table>& tables, TableId id) {
  size_t first = 0;
  for (size_t end = tables.size(); first < end;) {
    const size_t middle = (first + end) / 2;
    if (tables[middle].id < id) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

uint64_t IdOfFile(const FileRef& file) { return file.name.id; }

// The files of the tables and parts that `other` does not share, by id.
std::vector<FileRef> FilesNotSharedWith(const Manifest& manifest, const Manifest& other) {
  std::vector<FileRef> files;
  for (const size_t position : manifest.tables.NotSharedWith(other.tables)) {
    const Table& table = manifest.tables[position];
    const Table* same = other.FindTable(table.id);
    for (const size_t i :
         table.parts.NotSharedWith(same != nullptr ? same->parts : SharedList<Part>())) {
      const Part& part = table.parts[i];
      files.push_back(part.file);
      if (part.deletions.exists()) files.push_back(part.deletions);
      for (const PartIndex& index : part.indexes) {
        if (index.file.exists()) files.push_back(index.file);
      }
    }
    for (const Index& index : table.indexes) {
      for (const LogEntry& entry : index.log) files.push_back(entry.file);
    }
    if (table.batch_ids.exists()) files.push_back(table.batch_ids);
  }
  std::ranges::sort(files, {}, IdOfFile);
  const auto same = [](const FileRef& a, const FileRef& b) { return IdOfFile(a) == IdOfFile(b); };
  files.erase(std::unique(files.begin(), files.end(), same), files.end());
  return files;
}

// One change log serves all facts of a dimension. No other file belongs to several tables.
void DropLogsNamedBy(const Manifest& manifest, std::vector<FileRef>& files) {
  const auto is_log = [](const FileRef& file) { return file.name.kind == FileKind::kLog; };
  if (std::ranges::none_of(files, is_log)) return;
  std::vector<uint64_t> named;
  for (const Table& table : manifest.tables) {
    for (const Index& index : table.indexes) {
      for (const LogEntry& entry : index.log) named.push_back(entry.file.name.id);
    }
  }
  std::ranges::sort(named);
  std::erase_if(
      files, [&](const FileRef& file) { return std::ranges::binary_search(named, file.name.id); });
}

}  // namespace

const PartIndex& Part::index(IndexId id) const {
  for (const PartIndex& candidate : indexes) {
    if (candidate.index == id) return candidate;
  }
  STARBIT_UNREACHABLE();
}

void Part::DropIndex(IndexId id) {
  std::erase_if(indexes, [&](const PartIndex& own) { return own.index == id; });
}

uint64_t Table::stored_rows() const {
  uint64_t rows = 0;
  for (const Part& part : parts) rows += part.rows;
  return rows;
}

const Index& Table::index(IndexId index_id) const {
  const auto found =
      std::ranges::find(indexes, index_id, [](const Index& own) { return own.schema.id; });
  STARBIT_ASSERT(found != indexes.end());
  return *found;
}

std::vector<std::pair<IndexId, std::string_view>> Table::IndexNames() const {
  std::vector<std::pair<IndexId, std::string_view>> names;
  for (const Index& own : indexes) names.emplace_back(own.schema.id, own.schema.name);
  for (const AggregateIndex& own : aggregates) names.emplace_back(own.id, own.name);
  return names;
}

std::string Table::ClusterKeysText() const {
  const auto name_of = [&](ColumnId column) {
    const std::string& name = schema.column(column).name;
    const auto hides_it = [&](const Index& own) { return SameName(own.schema.name, name); };
    return StrCat(std::ranges::any_of(indexes, hides_it) ? QuoteName(schema.name) + "." : "",
                  QuoteName(name));
  };
  std::string text;
  for (const ClusterKey& key : schema.cluster_by) {
    text += StrCat(text.empty() ? "" : ", ", key.expr != nullptr
                                                 ? FormatExpr(*key.expr, name_of)
                                                 : QuoteName(index(key.index).schema.name));
  }
  return text;
}

uint64_t Table::live_rows() const {
  uint64_t rows = 0;
  for (const Part& part : parts) rows += part.live_rows();
  return rows;
}

const Table* Manifest::FindTable(std::string_view name, std::string_view schema_name) const {
  for (const Table& table : tables) {
    if (SameName(table.schema.schema_name, schema_name) && SameName(table.schema.name, name))
      return &table;
  }
  return nullptr;
}

const Table* Manifest::FindTable(TableId id) const {
  const size_t position = PositionOfTable(tables, id);
  return position < tables.size() && tables[position].id == id ? &tables[position] : nullptr;
}

const View* Manifest::FindView(std::string_view name, std::string_view schema_name) const {
  for (const View& view : views) {
    if (SameName(view.schema_name, schema_name) && SameName(view.name, name)) return &view;
  }
  return nullptr;
}

const Sequence* Manifest::FindSequence(SequenceId id) const {
  const auto found = std::ranges::find(sequences, id, &Sequence::id);
  return found == sequences.end() ? nullptr : &*found;
}

const Table& Manifest::table(TableId id) const {
  const Table* found = FindTable(id);
  STARBIT_ASSERT(found != nullptr);
  return *found;
}

Table& Manifest::MutableTable(TableId id) {
  STARBIT_ASSERT(FindTable(id) != nullptr);
  return tables.Mutable(PositionOfTable(tables, id));
}

std::vector<FileRef> Manifest::LiveFiles() const { return FilesNotSharedWith(*this, {}); }

FileChanges CompareFiles(const Manifest& before, const Manifest& after) {
  const std::vector<FileRef> earlier = FilesNotSharedWith(before, after);
  const std::vector<FileRef> later = FilesNotSharedWith(after, before);
  FileChanges changes;
  std::ranges::set_difference(later, earlier, std::back_inserter(changes.added), {}, IdOfFile,
                              IdOfFile);
  std::ranges::set_difference(earlier, later, std::back_inserter(changes.removed), {}, IdOfFile,
                              IdOfFile);
  DropLogsNamedBy(after, changes.removed);
  return changes;
}

}  // namespace starbit
