#include "joinindex/build_indexes.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "compute/vectors/dictionary.h"
#include "index/external_postings.h"
#include "index/index_writer.h"
#include "joinindex/image_size.h"
#include "joinindex/path_reader.h"
#include "joinindex/stored_cells.h"

namespace starbit {
namespace {

// One index of one part. It reads the indexed values a slice of rows at a time.
class IndexBuild {
 public:
  static StatusOr<IndexBuild> Plan(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const IndexSchema& index, const WorkContext& work) {
    IndexBuild build(part, work);
    STARBIT_ASSIGN_OR_RETURN(build.readers_, snapshot.OpenColumns(table, part, index.OwnColumns()));
    if (!index.is_join_index()) {
      build.type_ = build.readers_[0]->directory().type;
      build.value_bytes_ = build.readers_[0]->directory().RowBytes();
      STARBIT_ASSIGN_OR_RETURN(build.values_,
                               EstimateDistinct(snapshot, table, {part}, index.column));
      return build;
    }
    const Table& last = snapshot.manifest().table(index.path.back().dimension);
    build.type_ = last.schema.column(index.column).type;
    STARBIT_ASSIGN_OR_RETURN(build.value_bytes_, snapshot.RowBytes(last, {&index.column, 1}));
    STARBIT_ASSIGN_OR_RETURN(build.values_,
                             EstimateDistinct(snapshot, last, last.parts, index.column));
    build.values_ = std::min<uint64_t>(build.values_, part.rows);
    STARBIT_ASSIGN_OR_RETURN(build.path_, PathReader::Plan(snapshot, index, part.rows, work));
    return build;
  }

  // What it takes to do all in memory and at once.
  uint64_t WantedBytes() const { return PostingsBytes() + part_->rows * SearchRowBytes(); }

  // `slice_bytes` is for the rows on their way.
  StatusOr<Postings> Collect(uint64_t slice_bytes) {
    GrowingDictionary dictionary(type_);
    Vector coded(dictionary.Entries(), part_->rows);
    std::shared_ptr<const Vector> given;
    std::vector<uint32_t> unmatched;
    STARBIT_RETURN_IF_ERROR(
        ForEachSlice(slice_bytes, [&](uint32_t first, const ReachedAttribute& some) -> Status {
          for (const uint32_t row : some.unmatched) unmatched.push_back(first + row);
          given = some.values.dictionary();
          if (given != nullptr) {
            std::copy_n(some.values.codes(), some.values.size(), coded.mutable_codes() + first);
            return OkStatus();
          }
          if (first == 0 && values_ > kMorselRows) {
            dictionary = GrowingDictionary(type_);
            STARBIT_RETURN_IF_ERROR(dictionary.Reserve(values_, work_->cancellation));
          }
          const Buffer codes(some.values.size() * sizeof(uint32_t));
          STARBIT_RETURN_IF_ERROR(
              dictionary.Add(some.values, codes.as<uint32_t>(), work_->cancellation));
          std::copy_n(codes.as<uint32_t>(), some.values.size(), coded.mutable_codes() + first);
          return OkStatus();
        }));
    coded = coded.WithDictionary(given != nullptr ? given : dictionary.Entries());
    dictionary = GrowingDictionary(type_);  // Frees its hash table.
    return Postings::Build(coded, unmatched, *work_);
  }

  StatusOr<IndexForm> Write(CodesWanted codes, WorkContext::Share& share, SectionData& section) {
    IndexWriter writer(*part_, type_, value_bytes_, section, *work_);
    if (PostingsBytes() <= (SearchRowBytes() == 0 ? share.bytes : share.bytes / 2) ||
        WantedBytes() <= share.bytes) {
      STARBIT_ASSIGN_OR_RETURN(const Postings postings, Collect(share.bytes - PostingsBytes()));
      const IndexForm form = ChooseForm(postings, codes);
      STARBIT_RETURN_IF_ERROR(writer.Write(postings, form));
      return form;
    }
    // The sort finds its own memory.
    const uint64_t slice_bytes = SearchRowBytes() == 0 ? 0 : share.bytes / 2;
    share.memory.ResizeUpTo(slice_bytes);
    ExternalPostings postings(*work_);
    STARBIT_RETURN_IF_ERROR(ForEachSlice(slice_bytes, [&](uint32_t, const ReachedAttribute& some) {
      return postings.Add(some.values, some.unmatched);
    }));
    share.memory.ResizeUpTo(0);
    STARBIT_RETURN_IF_ERROR(postings.WriteTo(writer));
    return IndexForm::kBitmaps;
  }

 private:
  IndexBuild(const Part& part, const WorkContext& work) : part_(&part), work_(&work) {}

  uint64_t SearchRowBytes() const { return path_ ? path_->search_row_bytes() : 0; }

  // A code and a place for each row, and the values in a hash table and then in a sort.
  uint64_t PostingsBytes() const {
    constexpr uint64_t kBytesPerValue = 112;
    return uint64_t{part_->rows} * 2 * sizeof(uint32_t) +
           values_ * (kBytesPerValue + 2 * value_bytes_);
  }

  Status ForEachSlice(uint64_t bytes,
                      absl::FunctionRef<Status(uint32_t first, const ReachedAttribute&)> visit) {
    const SliceSize size =
        SearchRowBytes() == 0 ? SliceSize{kChunkBytes} : SliceSize{bytes, 0, SearchRowBytes()};
    for (const RowSlice slice : CutIntoSlices(readers_, size)) {
      std::vector<Vector> columns;
      for (const ColumnReaderPtr& reader : readers_) {
        STARBIT_ASSIGN_OR_RETURN(columns.emplace_back(),
                                 reader->ReadSlice(slice, work_->cancellation));
      }
      STARBIT_ASSIGN_OR_RETURN(
          const ReachedAttribute reached,
          path_ ? path_->Follow(std::move(columns)) : ReachedAttribute{columns[0]});
      STARBIT_RETURN_IF_ERROR(visit(slice.begin, reached));
    }
    return OkStatus();
  }

  const Part* part_;
  const WorkContext* work_;
  std::vector<ColumnReaderPtr> readers_;
  std::optional<PathReader> path_;
  Type type_;
  uint64_t values_ = 0;  // Distinct ones, estimated.
  uint64_t value_bytes_ = 0;
};

// A scan reads codes only if all parts have them, so a tiny part does as the table's oldest does.
CodesWanted CodesFor(const Table& table, const Part& part, const IndexSchema& index) {
  if (!index.is_join_index()) return CodesWanted::kNever;
  const auto is_coded = [&](const PartIndex& own) {
    return own.index == index.id && own.has_codes;
  };
  const bool follows = part.rows < kMorselRows && !table.parts.empty() &&
                       std::ranges::any_of(table.parts[0].indexes, is_coded);
  return follows || !table.schema.cluster_by.empty() ? CodesWanted::kAlways : CodesWanted::kIfRuns;
}

// The file of one part's new indexes, which the last of them finishes.
struct IndexFile {
  std::once_flag created;
  StatusOr<std::unique_ptr<SectionFileWriter>> writer;
  std::atomic<size_t> sections = 0;
  FileRef finished;
};

Status BuildBitmaps(const Snapshot& snapshot, const Table& table, std::span<Part> parts,
                    std::span<const Index> indexes, NewFiles& files, const WorkContext& work) {
  const size_t tasks = parts.size() * indexes.size();
  if (tasks == 0) return OkStatus();
  const auto plan = [&](size_t task) {
    return IndexBuild::Plan(snapshot, table, parts[task / indexes.size()],
                            indexes[task % indexes.size()].schema, work);
  };
  std::vector<uint64_t> wanted(tasks);
  STARBIT_RETURN_IF_ERROR(work.ParallelFor(tasks, [&](size_t task, size_t) -> Status {
    STARBIT_ASSIGN_OR_RETURN(const IndexBuild build, plan(task));
    wanted[task] = build.WantedBytes();
    return OkStatus();
  }));
  std::vector<IndexFile> outputs(parts.size());
  std::vector<IndexForm> forms(tasks);
  STARBIT_RETURN_IF_ERROR(work.ParallelForWithin(
      tasks, std::ranges::max(wanted), [&](size_t task, WorkContext::Share& share) -> Status {
        IndexFile& file = outputs[task / indexes.size()];
        std::call_once(file.created, [&] { file.writer = files.Create(FileKind::kIndex); });
        STARBIT_RETURN_IF_ERROR(file.writer.status());
        SectionFileWriter& writer = **file.writer;
        SectionData section{&writer};
        STARBIT_ASSIGN_OR_RETURN(IndexBuild build, plan(task));
        const IndexSchema& index = indexes[task % indexes.size()].schema;
        STARBIT_ASSIGN_OR_RETURN(
            forms[task],
            build.Write(CodesFor(table, parts[task / indexes.size()], index), share, section));
        STARBIT_RETURN_IF_ERROR(writer.Add(index.id, std::move(section), work.cancellation));
        if (++file.sections < indexes.size()) return OkStatus();
        STARBIT_ASSIGN_OR_RETURN(file.finished, writer.Finish());
        file.writer->reset();
        return OkStatus();
      }));
  for (size_t i = 0, task = 0; i < parts.size(); ++i) {
    for (const Index& index : indexes) {
      parts[i].DropIndex(index.schema.id);
      parts[i].indexes.push_back({index.schema.id, outputs[i].finished, snapshot.manifest().version,
                                  forms[task++] != IndexForm::kBitmaps});
    }
  }
  return OkStatus();
}

}  // namespace

StatusOr<Postings> ComputePostings(const Snapshot& snapshot, const Table& table, const Part& part,
                                   const IndexSchema& index, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(IndexBuild build, IndexBuild::Plan(snapshot, table, part, index, work));
  return build.Collect(work.memory.RoomForSlices());
}

Status BuildIndexes(const Snapshot& snapshot, const Table& table, std::span<Part> parts,
                    std::span<const Index> indexes, NewFiles& files, const WorkContext& work) {
  STARBIT_RETURN_IF_ERROR(BuildBitmaps(snapshot, table, parts, indexes, files, work));
  for (const AggregateIndex& aggregate : table.aggregates) {
    const auto is_key = [&](const Index& index) { return aggregate.GroupsBy(index.schema.id); };
    if (std::ranges::none_of(indexes, is_key)) continue;
    for (Part& part : parts) part.DropIndex(aggregate.id);
  }
  return BuildMissingCells(snapshot, table, parts, files, work);
}

Status BuildIndexesOfAllParts(const Snapshot& snapshot, Table& table,
                              std::span<const Index> indexes, NewFiles& files,
                              const WorkContext& work) {
  std::vector<Part> parts(table.parts.begin(), table.parts.end());
  STARBIT_RETURN_IF_ERROR(BuildIndexes(snapshot, table, parts, indexes, files, work));
  const auto orders_rows = [&](const Index& index) {
    return table.schema.ClustersBy(index.schema.id);
  };
  for (Part& part : parts) part.has_strays |= std::ranges::any_of(indexes, orders_rows);
  table.parts = SharedList<Part>(parts);
  return OkStatus();
}

}  // namespace starbit
