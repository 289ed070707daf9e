#include "table/part_writer.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "compute/vectors/arrange.h"
#include "joinindex/change_log.h"
#include "storage/column_writer.h"

namespace starbit {

StatusOr<WrittenPart> WritePart(const Snapshot& snapshot, const Table& table, uint32_t rows,
                                const PartShape& shape, ColumnSource source, NewFiles& files,
                                const WorkContext& work) {
  std::optional<ReuseLargeBuffers> reuse;
  if (work.memory.free_bytes() > kMaxPartMemoryBytes) reuse.emplace();
  WrittenPart written{
      {.rows = rows, .granule_rows = shape.GranuleRows(snapshot.directory().options.granule_rows)}};
  Part& part = written.part;
  STARBIT_ASSIGN_OR_RETURN(written.order, SortedRows(snapshot, table, source, work));
  part.ordering = table.ordering;

  const auto file = files.Create(FileKind::kPart);
  const Buffer place_memory(written.order.size() * sizeof(uint32_t));
  const std::span places(place_memory.as<uint32_t>(), written.order.size());
  for (uint32_t row = 0; row < places.size(); ++row) places[written.order[row]] = row;
  std::atomic<uint64_t> memory_bytes = 0;
  const std::vector<ColumnSchema>& columns = table.schema.columns;
  STARBIT_RETURN_IF_ERROR(work.ParallelForWithin(
      columns.size(), 2 * shape.ColumnBytes(), [&](size_t i, WorkContext::Share&) -> Status {
        STARBIT_ASSIGN_OR_RETURN(std::vector<Vector> pieces, source(columns[i]));
        for (const Vector& piece : pieces) memory_bytes += piece.bytes();
        STARBIT_ASSIGN_OR_RETURN(
            const Vector values,
            Arrange(columns[i].type, std::exchange(pieces, {}), places, work.cancellation));
        SectionData section{file.get()};
        STARBIT_RETURN_IF_ERROR(
            WriteColumn(values, part.granule_rows, columns[i].codec, section, work));
        return file->Add(columns[i].id, std::move(section), work.cancellation);
      }));
  STARBIT_ASSIGN_OR_RETURN(part.file, file->Finish());
  part.memory_bytes = memory_bytes;
  return written;
}

Status DeleteRows(const Snapshot& snapshot, Part& part, RowSpan rows, NewFiles& files) {
  if (rows.empty()) return OkStatus();
  if (rows.size() < part.live_rows()) {
    STARBIT_ASSIGN_OR_RETURN(const auto earlier, snapshot.OpenDeletions(part));
    SectionData section;
    section.root.Raw(MakeBitmap(rows, earlier == nullptr ? "" : earlier->bitmap()));
    const auto file = files.Create(FileKind::kDeletions);
    STARBIT_RETURN_IF_ERROR(file->Add(Deletions::kSectionKey, std::move(section)));
    STARBIT_ASSIGN_OR_RETURN(part.deletions, file->Finish());
  }
  part.deleted_rows += rows.size();
  return OkStatus();
}

void DropEmptyParts(Table& table) {
  table.parts.EraseIf([](const Part& part) { return part.live_rows() == 0; });
  TrimLogs(table);
}

}  // namespace starbit
