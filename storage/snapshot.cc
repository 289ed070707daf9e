#include "storage/snapshot.h"

#include <bit>

namespace starbit {

StatusOr<std::shared_ptr<const SectionFile>> Snapshot::OpenFile(const FileRef& file) const {
  return directory_->objects.Get<SectionFile>({file.name.id}, [&] {
    return SectionFile::Open(directory_->file_system, directory_->PathOf(file.name), file);
  });
}

StatusOr<Section> Snapshot::OpenSection(const FileRef& file, uint32_t key) const {
  STARBIT_ASSIGN_OR_RETURN(const auto sections, OpenFile(file));
  return sections->Get(key);
}

StatusOr<ColumnReaderPtr> Snapshot::OpenColumn(const Table& table, const Part& part,
                                               ColumnId column) const {
  const ObjectCache::Key key = {part.file.name.id, column};
  if (auto cached = directory_->objects.Find<ColumnReader>(key)) return cached;
  const ColumnSchema& schema = table.schema.column(column);
  STARBIT_ASSIGN_OR_RETURN(const auto file, OpenFile(part.file));
  const Section* section = file->Find(column);
  if (section == nullptr) {
    // Not cached: after a rollback, the id may go to a column with another default.
    return std::make_shared<const ColumnReader>(
        ColumnReader::Constant(schema.Default(), part.rows, part.granule_rows, directory_->blocks));
  }
  return directory_->objects.Get<ColumnReader>(key, [&]() -> StatusOr<ColumnReader> {
    STARBIT_ASSIGN_OR_RETURN(const BlockData root, section->ReadRoot());
    ByteReader in(root.bytes);
    STARBIT_ASSIGN_OR_RETURN(ColumnReader reader,
                             ColumnReader::Open(*section, in, directory_->blocks));
    const ColumnDirectory& found = reader.directory();
    if (found.type != schema.type || found.rows != part.rows ||
        found.granule_shift != std::countr_zero(part.granule_rows)) {
      return section->Damaged(StrCat("column ", QuoteName(schema.name), " is not as listed"));
    }
    return reader;
  });
}

StatusOr<std::vector<ColumnReaderPtr>> Snapshot::OpenColumns(
    const Table& table, const Part& part, std::span<const ColumnId> columns) const {
  std::vector<ColumnReaderPtr> readers(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    STARBIT_ASSIGN_OR_RETURN(readers[i], OpenColumn(table, part, columns[i]));
  }
  return readers;
}

StatusOr<std::shared_ptr<const Deletions>> Snapshot::OpenDeletions(const Part& part) const {
  if (!part.deletions.exists()) return std::shared_ptr<const Deletions>();
  return directory_->objects.Get<Deletions>({part.deletions.name.id}, [&]() -> StatusOr<Deletions> {
    STARBIT_ASSIGN_OR_RETURN(const Section section,
                             OpenSection(part.deletions, Deletions::kSectionKey));
    return Deletions::Read(section, part);
  });
}

StatusOr<std::vector<uint32_t>> Snapshot::DeletedRows(const Part& part) const {
  STARBIT_ASSIGN_OR_RETURN(const auto deletions, OpenDeletions(part));
  std::vector<uint32_t> deleted;
  if (deletions != nullptr) deletions->view().AppendRows(deleted);
  return deleted;
}

StatusOr<std::vector<uint32_t>> Snapshot::LiveRows(const Part& part) const {
  STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> deleted, DeletedRows(part));
  deleted.push_back(part.rows);
  std::vector<uint32_t> live;
  live.reserve(part.live_rows());
  uint32_t row = 0;
  for (const uint32_t gap : deleted) {
    while (row < gap) live.push_back(row++);
    ++row;
  }
  return live;
}

StatusOr<Vector> Snapshot::ReadLive(const Table& table, const Part& part, ColumnId column) const {
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader, OpenColumn(table, part, column));
  STARBIT_ASSIGN_OR_RETURN(Vector values, reader->ReadAll());
  if (part.deleted_rows == 0) return values;
  STARBIT_ASSIGN_OR_RETURN(const std::vector<uint32_t> live, LiveRows(part));
  return values.Take(live);
}

StatusOr<Vector> Snapshot::ReadRows(const Table& table, const Part& part, ColumnId column,
                                    RowSpan rows) const {
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader, OpenColumn(table, part, column));
  if (rows.size() < part.rows / 4) return reader->Read(rows);
  STARBIT_ASSIGN_OR_RETURN(Vector values, reader->ReadAll());
  return rows.size() == part.rows ? values : values.Take(rows);
}

}  // namespace starbit
