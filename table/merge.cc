#include "table/merge.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "compute/dictionary.h"
#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "joinindex/table_diff.h"
#include "table/part_writer.h"

namespace starbit {
namespace {

// The position in `table` of a part that is `input` with the same index files.
std::optional<size_t> FindUnchanged(const Table& table, const Part& input) {
  const auto same_index = [](const PartIndex& a, const PartIndex& b) {
    return a.index == b.index && a.file.name == b.file.name;
  };
  for (size_t i = 0; i < table.parts.size(); ++i) {
    const Part& part = table.parts[i];
    if (part.file.name == input.file.name &&
        std::equal(part.indexes.begin(), part.indexes.end(), input.indexes.begin(),
                   input.indexes.end(), same_index)) {
      return i;
    }
  }
  return std::nullopt;
}

class ChoreRun {
 public:
  ChoreRun(const Snapshot& snapshot, TableId table, const Chore& chore, NewFiles& files)
      : snapshot_(snapshot),
        table_(snapshot.manifest().table(table)),
        chore_(chore),
        files_(files) {}

  Status Write(const WorkContext& work) {
    const Part& first = table_.parts[chore_.parts[0]];
    if (!is_merge()) {
      output_.part = first;
      return BuildIndexes(snapshot_, table_, output_.part, chore_.stale_indexes, files_, work);
    }
    uint32_t rows = 0;
    for (const size_t i : chore_.parts) rows += table_.parts[i].live_rows();
    const auto read = [&](const ColumnSchema& column) -> StatusOr<std::vector<Vector>> {
      std::vector<Vector> pieces;
      for (const size_t i : chore_.parts) {
        STARBIT_ASSIGN_OR_RETURN(pieces.emplace_back(),
                                 snapshot_.ReadLive(table_, table_.parts[i], column.id));
      }
      return pieces;
    };
    STARBIT_ASSIGN_OR_RETURN(output_, WritePart(snapshot_, table_, rows, read, files_, work));
    output_.part.partition = first.partition;
    return OkStatus();
  }

  // Leaves `edit` unchanged if the inputs are not as they were.
  Status Install(Edit& edit) {
    const Table* newest = edit.before.manifest().FindTable(table_.id);
    std::vector<size_t> positions;
    for (const size_t i : chore_.parts) {
      const auto position =
          newest == nullptr ? std::nullopt : FindUnchanged(*newest, table_.parts[i]);
      if (!position) return OkStatus();
      positions.push_back(*position);
    }
    if (!is_merge()) {
      // The rows are the same, so images of the table stay good.
      edit.changed = true;
      Table& table = edit.after.table(table_.id);
      table.parts[positions[0]].indexes = output_.part.indexes;
      TrimLogs(table);
      return OkStatus();
    }
    STARBIT_ASSIGN_OR_RETURN(const auto deleted,
                             RowsDeletedMeanwhile(edit.before, *newest, positions));
    STARBIT_RETURN_IF_ERROR(DeleteRows(edit.before, output_.part, deleted, edit.files));
    Table& table = edit.Rearrange(table_.id);
    for (const size_t i : positions) table.parts[i].deleted_rows = table.parts[i].rows;
    table.parts[positions[0]] = output_.part;
    DropEmptyParts(table);
    return OkStatus();
  }

 private:
  bool is_merge() const { return chore_.stale_indexes.empty(); }

  // As rows of the merged part.
  StatusOr<std::vector<uint32_t>> RowsDeletedMeanwhile(const Snapshot& now, const Table& newest,
                                                       std::span<const size_t> positions) const {
    std::vector<uint32_t> sources;  // Positions among the inputs' live rows.
    uint32_t first = 0;
    for (size_t i = 0; i < positions.size(); ++i) {
      const Part& input = table_.parts[chore_.parts[i]];
      STARBIT_ASSIGN_OR_RETURN(const auto rows,
                               NewlyDeletedRows(now, input, newest.parts[positions[i]]));
      if (!rows.empty()) {
        STARBIT_ASSIGN_OR_RETURN(const auto gaps, snapshot_.DeletedRows(input));
        for (const uint32_t row : rows) {
          sources.push_back(first + row -
                            (std::lower_bound(gaps.begin(), gaps.end(), row) - gaps.begin()));
        }
      }
      first += input.live_rows();
    }
    if (sources.empty() || output_.order.empty()) return sources;
    std::vector<bool> is_deleted(first);
    for (const uint32_t source : sources) is_deleted[source] = true;
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < first; ++row) {
      if (is_deleted[output_.order[row]]) rows.push_back(row);
    }
    return rows;
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const Chore& chore_;
  NewFiles& files_;
  WrittenPart output_;
};

}  // namespace

Status RunChore(Snapshot snapshot, TableId table, const Chore& chore, const WorkContext& work,
                BeginTransaction begin) {
  // Declared first, so that its clean-up runs when the inputs are no longer pinned here.
  std::unique_ptr<Transaction> transaction;
  const Snapshot pinned = std::move(snapshot);
  NewFiles files(pinned.directory(), pinned.manifest().version);
  ChoreRun run(pinned, table, chore, files);
  Status status = CatchExceptions([&]() -> Status {
    STARBIT_RETURN_IF_ERROR(run.Write(work));
    STARBIT_RETURN_IF_ERROR(files.Sync());
    STARBIT_ASSIGN_OR_RETURN(transaction, begin());
    return transaction->Apply(work, [&](Edit& edit) { return run.Install(edit); });
  });
  if (status.ok()) return transaction->Commit();
  files.RemoveFrom(0);
  return status;
}

Status RunChoreWithin(Edit& edit, TableId table, const Chore& chore) {
  ChoreRun run(edit.before, table, chore, edit.files);
  STARBIT_RETURN_IF_ERROR(run.Write(edit.work));
  return run.Install(edit);
}

}  // namespace starbit
