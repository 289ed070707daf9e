#include "storage/manifest.h"

#include <algorithm>
#include <utility>

#include "base/status.h"

namespace starbit {

const PartIndex& Part::index(IndexId id) const {
  for (const PartIndex& candidate : indexes) {
    if (candidate.index == id) return candidate;
  }
  STARBIT_UNREACHABLE();
}

uint64_t Table::stored_rows() const {
  uint64_t rows = 0;
  for (const Part& part : parts) rows += part.rows;
  return rows;
}

uint64_t Table::live_rows() const {
  uint64_t rows = 0;
  for (const Part& part : parts) rows += part.live_rows();
  return rows;
}

const Table* Manifest::FindTable(std::string_view name) const {
  for (const Table& table : tables) {
    if (SameName(table.schema.name, name)) return &table;
  }
  return nullptr;
}

const Table* Manifest::FindTable(TableId id) const {
  for (const Table& table : tables) {
    if (table.id == id) return &table;
  }
  return nullptr;
}

const View* Manifest::FindView(std::string_view name) const {
  for (const View& view : views) {
    if (SameName(view.name, name)) return &view;
  }
  return nullptr;
}

const Table* Manifest::FindTableOfIndex(std::string_view index_name) const {
  for (const Table& table : tables) {
    for (const Index& index : table.indexes) {
      if (SameName(index.schema.name, index_name)) return &table;
    }
  }
  return nullptr;
}

const Table& Manifest::table(TableId id) const {
  const Table* found = FindTable(id);
  STARBIT_ASSERT(found != nullptr);
  return *found;
}

Table& Manifest::table(TableId id) { return const_cast<Table&>(std::as_const(*this).table(id)); }

std::vector<FileRef> Manifest::LiveFiles() const {
  std::vector<FileRef> files;
  for (const Table& table : tables) {
    for (const Part& part : table.parts) {
      files.push_back(part.file);
      if (part.deletions.exists()) files.push_back(part.deletions);
      for (const PartIndex& index : part.indexes) files.push_back(index.file);
    }
    for (const Index& index : table.indexes) {
      for (const LogEntry& entry : index.log) files.push_back(entry.file);
    }
    if (table.batch_ids.exists()) files.push_back(table.batch_ids);
  }
  std::sort(files.begin(), files.end(),
            [](const FileRef& a, const FileRef& b) { return a.name.id < b.name.id; });
  const auto same = [](const FileRef& a, const FileRef& b) { return a.name == b.name; };
  files.erase(std::unique(files.begin(), files.end(), same), files.end());
  return files;
}

}  // namespace starbit
