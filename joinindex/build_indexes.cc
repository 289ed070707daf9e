#include "joinindex/build_indexes.h"

#include "index/index_writer.h"
#include "joinindex/dimension_image.h"

namespace starbit {

StatusOr<Postings> ComputePostings(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const IndexSchema& index) {
  STARBIT_ASSIGN_OR_RETURN(const auto readers,
                           snapshot.OpenColumns(table, part, index.OwnColumns()));
  std::vector<Vector> columns;
  for (const ColumnReaderPtr& reader : readers) {
    STARBIT_ASSIGN_OR_RETURN(columns.emplace_back(), reader->ReadAll());
  }
  if (!index.is_join_index()) return Postings::Build(columns[0]);
  STARBIT_ASSIGN_OR_RETURN(const ReachedAttribute reached,
                           FollowPath(snapshot, index, std::move(columns)));
  return Postings::Build(reached.values, reached.unmatched);
}

Status BuildIndexes(const Snapshot& snapshot, const Table& table, Part& part,
                    std::span<const Index> indexes, NewFiles& files, const WorkContext& work) {
  if (indexes.empty()) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const auto writer, files.Create(FileKind::kIndex));
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(indexes.size(), [&](size_t i, size_t) -> Status {
    const IndexSchema& index = indexes[i].schema;
    STARBIT_ASSIGN_OR_RETURN(const Postings postings,
                             ComputePostings(snapshot, table, part, index));
    STARBIT_ASSIGN_OR_RETURN(SectionData section, WriteIndex(postings, part));
    return writer->Add(index.id, std::move(section));
  }));
  STARBIT_ASSIGN_OR_RETURN(const FileRef file, writer->Finish());
  for (const Index& index : indexes) {
    std::erase_if(part.indexes, [&](const PartIndex& old) { return old.index == index.schema.id; });
    part.indexes.push_back({index.schema.id, file, snapshot.manifest().version});
  }
  return OkStatus();
}

}  // namespace starbit
