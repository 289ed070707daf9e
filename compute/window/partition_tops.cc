#include "compute/window/partition_tops.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "compute/vectors/dictionary.h"
#include "compute/vectors/row_access.h"
#include "compute/vectors/vector_builder.h"

namespace starbit {
namespace {

// Rows are compacted when this many are held, and this many for each that is needed.
constexpr size_t kMinCompactedRows = size_t{1} << 15;
constexpr size_t kHeldPerNeededRow = 4;
// If the heaps have this many rows, and over half of all, the partitions are too small to gain.
constexpr size_t kMaxHeapRowsWithoutGain = size_t{1} << 21;

uint64_t PrefixOf(int64_t value) { return static_cast<uint64_t>(value) ^ (uint64_t{1} << 63); }
uint64_t PrefixOf(Int128 value) {
  return PrefixOf(static_cast<int64_t>(std::clamp<Int128>(value, INT64_MIN, INT64_MAX)));
}
uint64_t PrefixOf(double value) { return PrefixOf(OrderedBits(value == 0 ? 0.0 : value)); }
uint64_t PrefixOf(std::string_view text) {
  uint64_t prefix = 0;
  for (size_t i = 0; i < sizeof(prefix); ++i) {
    prefix = prefix << 8 | (i < text.size() ? static_cast<uint8_t>(text[i]) : 0U);
  }
  return prefix;
}

void WritePrefixes(const Vector& key, SortDirection direction, uint64_t* prefixes) {
  const uint64_t flip = direction.descending ? UINT64_MAX : 0;
  const uint64_t of_null = direction.nulls_first ? 0 : UINT64_MAX;
  VisitRows(key, [&](const auto* values, const uint8_t* nulls, auto at) {
    for (size_t row = 0; row < key.size(); ++row) {
      const bool is_null = nulls != nullptr && nulls[at(row)] != 0;
      prefixes[row] = is_null ? of_null : PrefixOf(values[at(row)]) ^ flip;
    }
  });
}

}  // namespace

PartitionTops::PartitionTops(const Spec& spec, const WorkContext& work)
    : spec_(spec),
      most_bytes_(work.memory.limit_bytes() / (4 * work.threads)),
      memory_(work.memory, "a window's partition"),
      partitions_(spec.partition_types) {}

int PartitionTops::CompareKeys(const Entry& a, const Entry& b) const {
  if (a.prefix != b.prefix) return a.prefix < b.prefix ? -1 : 1;
  // NULL shares its prefix with the least or the greatest value.
  const size_t first = has_exact_prefixes_ && a.prefix != 0 && a.prefix != UINT64_MAX ? 1 : 0;
  if (first == spec_.order.columns.size()) return 0;
  return CompareRows(std::span(held_[a.chunk].keys).subspan(first), a.row,
                     std::span(held_[b.chunk].keys).subspan(first), b.row,
                     std::span(spec_.order.directions).subspan(first));
}

// Returns whether the row is kept.
bool PartitionTops::Offer(uint32_t partition, const Entry& entry) {
  const auto precedes = [&](const Entry& a, const Entry& b) {
    const int order = CompareKeys(a, b);
    return order != 0 ? order < 0 : std::tie(a.chunk, a.row) < std::tie(b.chunk, b.row);
  };
  auto& heap = heaps_[partition];
  const auto ties = [&](const Entry& other) { return CompareKeys(entry, other) == 0; };
  if (spec_.counts_values && std::any_of(heap.begin(), heap.end(), ties)) {
    ties_.push_back({partition, entry});
  } else if (spec_.limit == 1 && !heap.empty() && entry.prefix < heap[0].prefix) {
    heap[0] = entry;
  } else if (heap.size() < spec_.limit) {
    heap.push_back(entry);
    std::push_heap(heap.begin(), heap.end(), precedes);
    ++heap_rows_;
  } else if (const int order = CompareKeys(entry, heap[0]); order < 0) {
    std::pop_heap(heap.begin(), heap.end(), precedes);
    const Entry evicted = std::exchange(heap.back(), entry);
    std::push_heap(heap.begin(), heap.end(), precedes);
    if (spec_.keeps_ties && CompareKeys(evicted, heap[0]) == 0)
      ties_.push_back({partition, evicted});
  } else if (order == 0 && spec_.keeps_ties) {
    ties_.push_back({partition, entry});
  } else {
    return false;
  }
  if (heap.size() == spec_.limit) worst_prefixes_[partition] = heap[0].prefix;
  return true;
}

bool PartitionTops::Add(const Chunk& chunk, size_t task) {
  const Buffer partition_memory(chunk.rows * sizeof(uint32_t));
  const std::span partitions(partition_memory.as<uint32_t>(), chunk.rows);
  if (spec_.partition_by.empty()) {
    std::fill(partitions.begin(), partitions.end(), 0);
  } else {
    cache_.Insert(SortOrder{.columns = spec_.partition_by}.KeysOf(chunk), partitions_,
                  partitions.data());
  }
  heaps_.resize(std::max<size_t>(partitions_.size(), 1));
  worst_prefixes_.resize(heaps_.size(), UINT64_MAX);

  const auto number = static_cast<uint32_t>(held_.size());
  held_.push_back({chunk, spec_.order.KeysOf(chunk), held_rows_});
  std::vector<uint64_t> prefixes(chunk.rows);
  if (!spec_.order.columns.empty()) {
    const Vector& key = held_.back().keys[0];
    has_exact_prefixes_ =
        key.type().representation() == Representation::kInt64 || key.type().is_floating();
    WritePrefixes(key, spec_.order.directions[0], prefixes.data());
  }
  // The rows that may matter are listed first, so that the cache misses overlap.
  std::vector<uint32_t> candidates(chunk.rows);
  size_t count = 0;
  for (uint32_t row = 0; row < chunk.rows; ++row) {
    candidates[count] = row;
    count += prefixes[row] <= worst_prefixes_[partitions[row]] ? 1 : 0;
  }
  for (const uint32_t row : RowSpan(candidates.data(), count))
    __builtin_prefetch(&heaps_[partitions[row]]);
  bool keeps_any = false;
  for (const uint32_t row : RowSpan(candidates.data(), count)) {
    keeps_any |= Offer(partitions[row], {prefixes[row], number, row});
  }
  seen_rows_ += chunk.rows;
  if (!keeps_any) {
    held_.pop_back();
    return true;
  }
  held_rows_ += chunk.rows;
  held_bytes_ += chunk.bytes();
  runs_.push_back({task, held_rows_});

  const size_t needed_rows = heap_rows_ + lasting_ties_;
  if (held_rows_ >= std::max(kMinCompactedRows, kHeldPerNeededRow * needed_rows) ||
      bytes() > most_bytes_) {
    Compact();
    if (bytes() > most_bytes_ / 2) return false;
  }
  const bool gains = heap_rows_ < kMaxHeapRowsWithoutGain || heap_rows_ < seen_rows_ / 2;
  return gains && held_rows_ < kNoRow / 2 && memory_.Resize(bytes()).ok();
}

void PartitionTops::ForEachEntry(absl::FunctionRef<void(Entry&)> visit) {
  for (auto& heap : heaps_) {
    for (Entry& entry : heap) visit(entry);
  }
  for (Tie& tie : ties_) visit(tie.entry);
}

void PartitionTops::Compact() {
  std::erase_if(
      ties_, [&](const Tie& tie) { return CompareKeys(tie.entry, heaps_[tie.partition][0]) > 0; });
  lasting_ties_ = ties_.size();

  // For each held row, how many before it stay.
  std::vector<uint32_t> positions(held_rows_ + 1);
  ForEachEntry([&](Entry& entry) { positions[held_[entry.chunk].first_row + entry.row + 1] = 1; });
  std::vector<VectorBuilder> builders;
  for (const Vector& column : held_[0].rows.columns)
    builders.emplace_back(column.type(), heap_rows_ + lasting_ties_);
  std::vector<uint32_t> rows;
  for (const Held& held : held_) {
    rows.clear();
    uint32_t* const own = positions.data() + held.first_row;
    for (uint32_t row = 0; row < held.rows.rows; ++row) {
      if (own[row + 1] != 0) rows.push_back(row);
      own[row + 1] += own[row];
    }
    for (size_t i = 0; i < builders.size(); ++i) builders[i].Append(held.rows.columns[i], rows);
  }
  ForEachEntry([&](Entry& entry) {
    entry = {entry.prefix, 0, positions[held_[entry.chunk].first_row + entry.row]};
  });
  for (const TaskRun& run : std::exchange(runs_, {})) {
    if (runs_.empty() || runs_.back().task != run.task) runs_.push_back({run.task, 0});
    runs_.back().end_row = positions[run.end_row];
  }

  Chunk kept{.rows = positions.back()};
  for (const VectorBuilder& builder : builders) kept.columns.push_back(builder.vector());
  held_ = {{kept, spec_.order.KeysOf(kept), 0}};
  held_rows_ = kept.rows;
  held_bytes_ = kept.bytes();
}

uint64_t PartitionTops::bytes() const {
  return held_bytes_ + held_rows_ * sizeof(uint32_t) + partitions_.bytes() + cache_.bytes() +
         heaps_.capacity() * (sizeof(heaps_[0]) + sizeof(uint64_t)) +
         (spec_.limit > 1 ? 2 * heap_rows_ * sizeof(Entry) : 0) + ties_.capacity() * sizeof(Tie);
}

Status PartitionTops::Finish(absl::FunctionRef<Status(Chunk rows, size_t task)> consume) && {
  if (held_.empty()) return OkStatus();
  Compact();
  heaps_ = {};
  STARBIT_RETURN_IF_ERROR(memory_.Resize(0));
  size_t first = 0;
  for (const TaskRun& run : runs_) {
    while (first < run.end_row) {
      const size_t count = std::min(kChunkRows, run.end_row - first);
      STARBIT_RETURN_IF_ERROR(consume(held_[0].rows.Slice(first, count), run.task));
      first += count;
    }
  }
  return OkStatus();
}

}  // namespace starbit
