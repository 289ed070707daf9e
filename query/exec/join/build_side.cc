#include "query/exec/join/build_side.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "query/exec/consume.h"

namespace starbit {
namespace {

bool HasNullRow(const Vector& column) {
  for (size_t row = 0; row < column.size(); ++row) {
    if (column.IsNull(row)) return true;
  }
  return false;
}

// Holds chunks until they are too many, and sends them to disk from then on. Thread-safe.
class BuildCollector {
 public:
  BuildCollector(const JoinLayout& layout, const ExecContext& context)
      : layout_(layout), context_(context), memory_(context.work.memory, "a join") {}

  Status Add(Chunk chunk, size_t task, size_t worker) {
    const bool has_null_key =
        TestsOneKey(layout_.node) && HasNullRow(chunk.columns[layout_.build.key_positions()[0]]);
    const size_t bytes = sizeof(Chunk) + FlatBytes(chunk);
    std::unique_lock lock(mutex_);
    side_.facts.rows += chunk.rows;
    side_.facts.has_null_key |= has_null_key;
    held_.emplace_back(task, std::move(chunk));
    if (side_.spilled == nullptr) {
      if (memory_.Grow(bytes).ok() && TableFits()) return OkStatus();
      side_.spilled =
          std::make_unique<SpilledPartitions>(layout_.build.partition_keys(), context_.work);
    }
    std::vector<std::pair<size_t, Chunk>> leaving = std::exchange(held_, {});
    const MemoryReservation leaving_memory = std::move(memory_);
    lock.unlock();
    for (; !leaving.empty(); leaving.pop_back()) {
      STARBIT_RETURN_IF_ERROR(side_.spilled->Add(worker, leaving.back().second));
    }
    return OkStatus();
  }

  StatusOr<BuildSide> Finish() && {
    if (side_.spilled != nullptr) {
      STARBIT_RETURN_IF_ERROR(side_.spilled->Finish());
      return std::move(side_);
    }
    // Keys that come sorted make a smaller table, and sooner.
    std::stable_sort(held_.begin(), held_.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
    std::vector<Chunk> chunks;
    chunks.reserve(held_.size());
    for (auto& [task, chunk] : held_) chunks.push_back(std::move(chunk));
    STARBIT_ASSIGN_OR_RETURN(side_.table, JoinTable::Make(layout_, side_.facts, std::move(chunks),
                                                          std::move(memory_), context_));
    return std::move(side_);
  }

 private:
  // A column whose chunks differ in their dictionaries becomes flat in the table.
  static size_t FlatBytes(const Chunk& chunk) {
    size_t bytes = 0;
    for (const Vector& column : chunk.columns) {
      bytes += column.is_dictionary() ? column.size() * ValueBytes(column.type()) : column.bytes();
    }
    return bytes;
  }

  bool TableFits() const {
    const uint64_t peak = JoinTable::EstimateBytes(layout_.node, side_.facts.rows, memory_.bytes());
    return side_.facts.rows < kNoRow / 2 && !context_.work.memory.ShouldSpill(peak);
  }

  const JoinLayout& layout_;
  const ExecContext& context_;
  std::mutex mutex_;
  MemoryReservation memory_;
  std::vector<std::pair<size_t, Chunk>> held_;  // Each with its task.
  BuildSide side_;
};

}  // namespace

StatusOr<BuildSide> ReadBuildSide(const JoinLayout& layout, OperatorPtr input,
                                  const ExecContext& context) {
  BuildCollector collector(layout, context);
  STARBIT_RETURN_IF_ERROR(
      ConsumeAll(*input, context, [&](const Chunk& chunk, size_t task, size_t worker) -> Status {
        STARBIT_ASSIGN_OR_RETURN(Chunk taken, layout.build.Take(chunk));
        return collector.Add(std::move(taken), task, worker);
      }));
  input = nullptr;
  return std::move(collector).Finish();
}

}  // namespace starbit
