#include "storage/snapshot.h"

#include <algorithm>
#include <bit>

namespace starbit {
namespace {

// Gets the footers, and then the roots of the sections with this key, for the parts around `part`.
void ReadRootsAhead(const Snapshot& snapshot, const Table& table, const Part& part, uint32_t key,
                    absl::FunctionRef<const FileRef&(const Part&)> file_of) {
  constexpr size_t kParts = 32;
  size_t position = 0;
  while (position < table.parts.size() && table.parts[position].file.name != part.file.name)
    ++position;
  if (position == table.parts.size()) return;
  std::vector<FileRange> ranges;
  const size_t first = position / kParts * kParts;
  for (size_t i = first; i < std::min(first + kParts, table.parts.size()); ++i) {
    const FileRef& file = file_of(table.parts[i]);
    if (file.exists() && !file.is_inline() && file.scratch == nullptr)
      ranges.push_back({&file, file.bytes - file.footer_bytes, file.footer_bytes});
  }
  FileStore& store = *snapshot.directory().files;
  store.ReadAhead(ranges);
  for (FileRange& range : ranges) {
    const auto file = snapshot.OpenFile(*range.file);
    if (!file.ok()) return;
    if (const Section* section = (*file)->Find(key)) range = section->RangeOfRoot(*range.file);
  }
  store.ReadAhead(ranges);
}

}  // namespace

StatusOr<std::shared_ptr<const SectionFile>> Snapshot::OpenFile(const FileRef& file) const {
  return directory_->objects.Get<SectionFile>(
      {file.name.id}, [&] { return SectionFile::Open(*directory_->files, file); });
}

StatusOr<Section> Snapshot::OpenSection(const FileRef& file, uint32_t key) const {
  STARBIT_ASSIGN_OR_RETURN(const auto sections, OpenFile(file));
  return sections->Get(key);
}

StatusOr<Section> Snapshot::OpenIndexSection(const Part& part, IndexId index) const {
  const auto file_of = [&](const Part& other) -> const FileRef& {
    const auto found = std::ranges::find(other.indexes, index, &PartIndex::index);
    return found != other.indexes.end() ? found->file : other.file;
  };
  for (size_t i = 0; directory_->files->is_remote() && i < manifest_->tables.size(); ++i)
    ReadRootsAhead(*this, manifest_->tables[i], part, index, file_of);
  return OpenSection(part.index(index).file, index);
}

StatusOr<ColumnReaderPtr> Snapshot::OpenColumn(const Table& table, const Part& part,
                                               ColumnId column) const {
  const ObjectCache::Key key = {part.file.name.id, column};
  if (auto cached = directory_->objects.Find<ColumnReader>(key)) return cached;
  const ColumnSchema& schema = table.schema.column(column);
  if (directory_->files->is_remote() && !part.file.is_inline()) {
    ReadRootsAhead(*this, table, part, column,
                   [](const Part& other) -> const FileRef& { return other.file; });
  }
  STARBIT_ASSIGN_OR_RETURN(const auto file, OpenFile(part.file));
  const Section* section = file->Find(column);
  if (section == nullptr) {
    // Not cached: after a rollback, the id may go to a column with another default.
    return std::make_shared<const ColumnReader>(ColumnReader::Constant(
        schema.Backfill(), part.rows, part.granule_rows, directory_->blocks));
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

StatusOr<std::vector<uint32_t>> Snapshot::LiveRows(const Part& part, RowSlice slice) const {
  STARBIT_ASSIGN_OR_RETURN(const auto deletions, OpenDeletions(part));
  return ListLiveRows(deletions.get(), slice.begin, slice.end);
}

StatusOr<Vector> Snapshot::ReadLive(const Table& table, const Part& part, ColumnId column,
                                    RowSlice slice, const Cancellation& cancellation) const {
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader, OpenColumn(table, part, column));
  STARBIT_ASSIGN_OR_RETURN(Vector values, reader->ReadSlice(slice, cancellation));
  if (part.deleted_rows == part.moved_rows && slice.begin >= part.moved_rows) return values;
  STARBIT_ASSIGN_OR_RETURN(std::vector<uint32_t> live, LiveRows(part, slice));
  for (uint32_t& row : live) row -= slice.begin;
  return values.Take(live);
}

StatusOr<Vector> Snapshot::ReadRows(const Table& table, const Part& part, ColumnId column,
                                    RowSpan rows, const Cancellation& cancellation) const {
  STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader, OpenColumn(table, part, column));
  if (rows.size() < std::min<size_t>(part.rows, kMorselRows) / 4 + 1) return reader->Read(rows);
  const RowSlice slice{rows.front(), rows.back() + 1};
  if (rows.size() == slice.size()) return reader->ReadSlice(slice, cancellation);
  std::vector<Vector> pieces;
  for (size_t first = 0; first < rows.size(); first += kMorselRows) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(
        pieces.emplace_back(),
        reader->Read(rows.subspan(first, std::min<size_t>(kMorselRows, rows.size() - first))));
  }
  return Concatenate(reader->directory().type, pieces);
}

StatusOr<uint64_t> Snapshot::RowBytes(const Table& table, std::span<const ColumnId> columns) const {
  uint64_t bytes = 0;
  for (const ColumnId column : columns) {
    const Type type = table.schema.column(column).type;
    if (!type.is_string() || table.parts.empty()) {
      bytes += ValueBytes(type);
      continue;
    }
    uint64_t all_bytes = 0;
    uint64_t rows = 0;
    for (const Part& part : table.parts) {
      STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader, OpenColumn(table, part, column));
      all_bytes += uint64_t{part.rows} * reader->directory().RowBytes();
      rows += part.rows;
    }
    bytes += all_bytes / std::max<uint64_t>(rows, 1);
  }
  return bytes;
}

}  // namespace starbit
