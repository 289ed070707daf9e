#include "joinindex/cells.h"

#include <algorithm>
#include <iterator>

#include "compute/vectors/dictionary.h"
#include "joinindex/cell_feeder.h"
#include "joinindex/change_log.h"
#include "joinindex/stale_rows.h"
#include "joinindex/stored_cells.h"

namespace starbit {
namespace {

using enum CellFeeder::Feed;
using RowList = std::vector<uint32_t>;

Status OutOfMemory() { return absl::ResourceExhaustedError("the cells do not fit"); }

RowList Without(RowSpan rows, RowSpan others) {
  RowList rest;
  std::ranges::set_difference(rows, others, std::back_inserter(rest));
  return rest;
}

// No expression fails for a row that the stored cells have counted.
Status Feed(CellFeeder& feeder, RowSpan rows, CellFeeder::Feed feed) {
  STARBIT_ASSIGN_OR_RETURN(const std::optional<NoCells> stop, feeder.Run(rows, feed));
  return stop ? OutOfMemory() : OkStatus();
}

// Gives the attributes their values, and the witnesses that repeat their codes.
StatusOr<Cells> MakeReadable(CellTable::Result made, const CellFeeder& feeder,
                             const CellLayout& layout, const Cancellation& cancellation) {
  Cells cells{.rows = std::move(made.cells), .is_exact = std::move(made.is_exact)};
  const size_t count = cells.rows.rows;
  for (Vector& witnesses : std::span(cells.rows.columns).first(layout.first_attribute())) {
    const Type type = witnesses.type();
    if (count == 0 ||
        (!type.is_string() && type.id != TypeId::kDate && type.id != TypeId::kTimestamp))
      continue;
    STARBIT_ASSIGN_OR_RETURN(witnesses, Intern(type, {&witnesses, 1}, cancellation));
    cells.held_bytes += witnesses.dictionary()->bytes();
  }
  for (size_t i = 0; i < layout.attributes.size(); ++i) {
    Vector& column = cells.rows.columns[layout.first_attribute() + i];
    const RowList entries(column.data<int64_t>(), column.data<int64_t>() + count);
    std::vector<uint8_t>& unmatched = cells.unmatched.emplace_back();
    for (const uint32_t entry : entries) unmatched.push_back(entry == feeder.UnmatchedEntryOf(i));
    if (std::ranges::count(unmatched, 1) == 0) unmatched = {};
    STARBIT_ASSIGN_OR_RETURN(const Vector values, feeder.ValuesOf(i));
    const Vector taken = values.Take(entries);
    STARBIT_ASSIGN_OR_RETURN(column, Intern(values.type(), {&taken, 1}, cancellation));
    cells.held_bytes += column.dictionary()->bytes() + unmatched.size();
  }
  cells.held_bytes += cells.rows.bytes();
  return cells;
}

}  // namespace

CellFinder::CellFinder(const Snapshot& snapshot, const Table& table, const AggregateIndex& index,
                       const WorkContext& work)
    : snapshot_(snapshot), table_(table), index_(index), work_(work), layout_(table, index) {}

ObjectCache::Key CellFinder::KeyOf(const Part& part, Method method) const {
  return {part.index(index_.id).file.name.id, index_.id, static_cast<uint64_t>(method)};
}

// Identifies the part's deletions and pending log entries. Zero if it has neither.
uint64_t CellFinder::ChangesOf(const Part& part) const {
  constexpr uint64_t kOddFactor = 0x9E37'79B9'7F4A'7C15;
  uint64_t changes = part.deletions.name.id;
  for (const Index* attribute : layout_.attributes) {
    const bool is_pending = !PendingEntries(*attribute, part).empty();
    changes = changes * kOddFactor + (is_pending ? attribute->log.back().file.name.id : 0);
  }
  return changes;
}

StatusOr<Cells> CellFinder::Make(const Part& part, Method method) const {
  STARBIT_ASSIGN_OR_RETURN(CellFeeder feeder,
                           CellFeeder::Open(snapshot_, table_, part, index_, layout_, work_));
  STARBIT_ASSIGN_OR_RETURN(const RowList moved, feeder.FindMovedRows());
  if (method == Method::kRecompute || moved.size() + part.deleted_rows > part.live_rows()) {
    for (uint32_t first = 0; first < part.rows; first += kMorselRows) {
      STARBIT_ASSIGN_OR_RETURN(
          const RowList live,
          snapshot_.LiveRows(part, {first, std::min(first + kMorselRows, part.rows)}));
      STARBIT_RETURN_IF_ERROR(Feed(feeder, live, kAddAsNow));
    }
    return MakeReadable(feeder.cells().Finish(), feeder, layout_, work_.cancellation);
  }

  // A cell's columns, here and in the table, and the lists of rows.
  MemoryReservation memory(work_.memory, "the cells of an aggregate index");
  STARBIT_RETURN_IF_ERROR(
      memory.Resize(3 * sizeof(Int128) * part.index(index_.id).cells * layout_.first_states.back() +
                    3 * sizeof(uint32_t) * (moved.size() + part.deleted_rows)));
  STARBIT_ASSIGN_OR_RETURN(StoredCells stored,
                           StoredCells::Read(snapshot_, table_, part, index_, layout_));
  STARBIT_ASSIGN_OR_RETURN(const RowList deleted, snapshot_.DeletedRows(part));
  const RowList gone = Without(deleted, stored.left_out);
  const RowList moving = Without(moved, deleted);
  if (gone.empty() && moving.empty()) {
    return MakeReadable({std::move(stored.cells), std::vector(layout_.aggregates.size(), true)},
                        feeder, layout_, work_.cancellation);
  }
  STARBIT_RETURN_IF_ERROR(feeder.cells().Merge(stored.cells));
  STARBIT_RETURN_IF_ERROR(Feed(feeder, gone, kRemoveAsStored));
  STARBIT_RETURN_IF_ERROR(Feed(feeder, moving, kRemoveAsStored));
  STARBIT_RETURN_IF_ERROR(Feed(feeder, moving, kAddAsNow));
  return MakeReadable(feeder.cells().Finish(), feeder, layout_, work_.cancellation);
}

StatusOr<std::shared_ptr<const Cells>> CellFinder::Get(const Part& part, Method method) const {
  auto cells = snapshot_.directory().objects.Get<Cells>(
      KeyOf(part, method), ChangesOf(part), [&]() -> StatusOr<Cells> {
        for (const Index* attribute : layout_.attributes) {
          const Table& dimension = snapshot_.manifest().table(attribute->schema.path[0].dimension);
          if (!PendingEntries(*attribute, part).empty() &&
              !StaleRowsFit(dimension, table_, *attribute, work_.memory.limit_bytes())) {
            return OutOfMemory();
          }
        }
        return Make(part, method);
      });
  if (absl::IsResourceExhausted(cells.status())) return std::shared_ptr<const Cells>();
  return cells;
}

StatusOr<std::shared_ptr<const Cells>> CellFinder::Find(const Part& part,
                                                        std::span<const size_t> needed,
                                                        bool only_looks) const {
  STARBIT_ASSIGN_OR_RETURN(std::shared_ptr<const Cells> cells, Get(part, Method::kCorrect));
  if (cells == nullptr ||
      std::ranges::all_of(needed, [&](size_t i) -> bool { return cells->is_exact[i]; })) {
    return cells;
  }
  if (*cells->has_failed_a_query) return Get(part, Method::kRecompute);
  if (!only_looks) {
    *cells->has_failed_a_query = true;
    // A commit would make a replica another database.
    if (!snapshot_.manifest().is_replica) snapshot_.directory().wants_upkeep = true;
  }
  return std::shared_ptr<const Cells>();
}

StatusOr<bool> CellFinder::NeedsRebuild(const Part& part, bool looks_ahead) const {
  if (part.index(index_.id).cells == 0 || ChangesOf(part) == 0 ||
      std::ranges::all_of(layout_.aggregates, CanSubtract)) {
    return false;
  }
  if (!looks_ahead) {
    const auto cached =
        snapshot_.directory().objects.Find<Cells>(KeyOf(part, Method::kCorrect), ChangesOf(part));
    return cached != nullptr && *cached->has_failed_a_query;
  }
  STARBIT_ASSIGN_OR_RETURN(const auto cells, Get(part, Method::kCorrect));
  return cells != nullptr && std::ranges::count(cells->is_exact, false) > 0;
}

}  // namespace starbit
