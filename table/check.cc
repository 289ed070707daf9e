#include "table/check.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "index/index_reader.h"
#include "joinindex/build_indexes.h"
#include "joinindex/change_log.h"
#include "joinindex/stale_rows.h"
#include "joinindex/stored_cells.h"
#include "storage/file_checksum.h"
#include "table/batch_ids.h"
#include "table/constraints.h"
#include "table/foreign_keys.h"

namespace starbit {
namespace {

// Also reads the columns that were dropped since the part was written.
Status CheckPart(const Snapshot& snapshot, const Table& table, const Part& part) {
  STARBIT_ASSIGN_OR_RETURN(const auto file, snapshot.OpenFile(part.file));
  for (const auto& [column, section] : file->sections()) {
    STARBIT_ASSIGN_OR_RETURN(const BlockData root, section.ReadRoot());
    ByteReader in(root.bytes);
    STARBIT_ASSIGN_OR_RETURN(const ColumnReader reader,
                             ColumnReader::Open(section, in, snapshot.directory().blocks));
    STARBIT_RETURN_IF_ERROR(reader.ReadAll().status());
  }
  for (const ColumnSchema& column : table.schema.columns) {
    STARBIT_RETURN_IF_ERROR(snapshot.OpenColumn(table, part, column.id).status());
  }
  STARBIT_RETURN_IF_ERROR(snapshot.OpenDeletions(part).status());
  if (part.moved_rows == 0) return OkStatus();
  STARBIT_ASSIGN_OR_RETURN(const auto live, snapshot.LiveRows(part, {0, part.moved_rows}));
  if (live.empty()) return OkStatus();
  return DataLoss(snapshot.directory().files->PathOf(part.deletions.name), " is wrong: row ",
                  live[0], " has moved to another part, but is not deleted");
}

Status CheckClustering(const Table& table) {
  const auto has_column = [&](ColumnId column) {
    return std::ranges::count(table.schema.columns, column, &ColumnSchema::id) > 0;
  };
  for (const ClusterKey& key : table.schema.cluster_by) {
    const auto is_key = [&](const Index& index) {
      return index.schema.id == key.index && index.schema.is_join_index();
    };
    if (key.expr != nullptr ? std::ranges::all_of(ColumnsOf(*key.expr), has_column)
                            : std::ranges::any_of(table.indexes, is_key)) {
      continue;
    }
    return absl::DataLossError(StrCat("table ", QuoteName(table.schema.name),
                                      " is clustered by a column or a join index that it lacks"));
  }
  return OkStatus();
}

// For each entry of `found`, the entry of `expected` with an equal value, or kNoRow.
std::vector<uint32_t> MatchEntries(const Postings& found, const Postings& expected) {
  const Vector& values = expected.values;
  std::vector<uint32_t> entries;
  for (size_t i = 0; i < found.values.size(); ++i) {
    const Value value = found.values.Get(i);
    const size_t entry = CountBefore(values, values.size(), {value, false});
    const bool equal = entry < values.size() && CompareValues(values.Get(entry), value) == 0;
    entries.push_back(equal ? entry : kNoRow);
  }
  for (uint32_t i = 0; i < Postings::kSpecialEntries; ++i) entries.push_back(values.size() + i);
  return entries;
}

// Notes for each row of `postings` its entry among those of `expected`.
bool AssignRows(const Postings& postings, const Postings& expected,
                std::vector<uint32_t>& entry_of) {
  const std::vector<uint32_t> entries = MatchEntries(postings, expected);
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    for (const uint32_t row : postings.RowsOf(entry, entry + 1)) {
      if (row >= entry_of.size()) return false;
      entry_of[row] = entries[entry];
    }
  }
  return true;
}

// Counts come from these sizes alone, and an outline does not imply its own.
StatusOr<bool> HasSizesOf(const IndexReader& reader, const Postings& postings) {
  STARBIT_ASSIGN_OR_RETURN(const Chunk sizes, reader.ReadSizes());
  for (uint32_t entry = 0; entry < postings.entries(); ++entry) {
    if (sizes.columns[1].data<int64_t>()[entry] != std::ssize(postings.RowsOf(entry, entry + 1)))
      return false;
  }
  return true;
}

Status CheckIndex(const Snapshot& snapshot, const Table& table, const Part& part,
                  const Index& index, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const auto reader, IndexReader::Open(snapshot, part, index.schema.id));
  STARBIT_ASSIGN_OR_RETURN(const Postings stored, reader->ReadAll());
  STARBIT_ASSIGN_OR_RETURN(const auto stale, StaleRows::Get(snapshot, table, part, index, work));
  STARBIT_ASSIGN_OR_RETURN(const Postings expected,
                           ComputePostings(snapshot, table, part, index.schema, work));
  STARBIT_ASSIGN_OR_RETURN(const bool has_sizes, HasSizesOf(*reader, stored));
  std::vector<uint32_t> found(part.rows, kNoRow);
  std::vector<uint32_t> wanted(part.rows);
  if (has_sizes && AssignRows(expected, expected, wanted) && AssignRows(stored, expected, found) &&
      (stale == nullptr || AssignRows(stale->current, expected, found)) && found == wanted) {
    return OkStatus();
  }
  return DataLoss(snapshot.directory().files->PathOf(part.index(index.schema.id).file.name),
                  " is wrong: index ", QuoteName(index.schema.name),
                  " differs from a recomputation");
}

using Check = std::function<Status()>;

std::vector<Check> ChecksOfFiles(const Snapshot& snapshot, CommitLog& log) {
  std::vector<Check> checks = {[&] { return log.Verify(); }};
  for (const FileRef& file : snapshot.manifest().LiveFiles()) {
    checks.emplace_back([&, file] {
      return ReadAndVerify(*snapshot.directory().files, file,
                           [](std::string_view) { return OkStatus(); });
    });
  }
  return checks;
}

std::vector<Check> ChecksOfContents(const Snapshot& snapshot, const WorkContext& work) {
  std::vector<Check> checks;
  for (const Table& table : snapshot.manifest().tables) {
    for (const Part& part : table.parts) {
      checks.emplace_back([&] { return CheckPart(snapshot, table, part); });
      for (const Index& index : table.indexes) {
        checks.emplace_back([&] { return CheckIndex(snapshot, table, part, index, work); });
      }
      for (const AggregateIndex& index : table.aggregates) {
        checks.emplace_back([&] { return CheckCells(snapshot, table, part, index, work); });
      }
    }
    for (const Index& index : table.indexes) {
      if (index.log.empty()) continue;
      checks.emplace_back([&] { return ReadLog(snapshot, index, index.log).status(); });
    }
    checks.emplace_back([&] { return CheckClustering(table); });
    checks.emplace_back([&] { return ReadBatchIds(snapshot, table).status(); });
    std::vector<std::vector<ColumnId>> keys = table.schema.unique_keys;
    if (!table.schema.primary_key.empty()) keys.push_back(table.schema.primary_key);
    for (const std::vector<ColumnId>& key : keys) {
      checks.emplace_back([&, key] { return CheckUnique({snapshot, work}, table, 0, key); });
    }
    for (const ForeignKey& key : table.schema.foreign_keys) {
      checks.emplace_back([&] {
        return RequireParents({snapshot, work}, snapshot.manifest(), {&table, &key});
      });
    }
    if (!table.schema.checks.empty())
      checks.emplace_back([&] { return CheckStoredRows(snapshot, table, table.schema, work); });
  }
  return checks;
}

// One damaged file fails many checks, and is reported by the first.
Status RunChecks(const std::vector<Check>& checks, const WorkContext& work,
                 std::map<std::string, std::string>& problems) {
  std::mutex mutex;
  return work.ParallelFor(checks.size(), [&](size_t i, size_t) {
    Status status = checks[i]();
    if (status.ok()) return status;
    const std::string file = DetailsOf(status).file;
    const std::lock_guard lock(mutex);
    problems.emplace(file.empty() ? MessageOf(status) : file, MessageOf(status));
    return OkStatus();
  });
}

}  // namespace

StatusOr<std::vector<std::string>> CheckDatabase(VersionSet& versions, const WorkContext& work) {
  STARBIT_ASSIGN_OR_RETURN(const Snapshot cached, versions.Pin());
  // Caches of its own, so that nothing is taken on trust from an earlier read.
  const Snapshot snapshot = cached.WithFreshCaches();
  std::map<std::string, std::string> problems;
  STARBIT_RETURN_IF_ERROR(RunChecks(ChecksOfFiles(snapshot, versions.log()), work, problems));
  STARBIT_RETURN_IF_ERROR(RunChecks(ChecksOfContents(snapshot, work), work, problems));
  std::vector<std::string> lines;
  lines.reserve(problems.size());
  for (auto& [subject, message] : problems) lines.push_back(std::move(message));
  return lines;
}

}  // namespace starbit
