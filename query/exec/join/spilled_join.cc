#include "query/exec/join/spilled_join.h"

#include <algorithm>
#include <utility>

#include "query/exec/consume.h"

namespace starbit {
namespace {

// A Grace hash join. A partition that is still too large is split again. If that does not help, as
// with one frequent key or none at all, its probe rows pass one slice of its build rows at a time.
class SpilledJoin final : public Operator {
 public:
  SpilledJoin(const JoinLayout& layout, BuildSide build, OperatorPtr probe,
              const ExecContext& context)
      : layout_(layout),
        kind_(layout.node.join_kind),
        context_(context),
        build_(std::move(build)),
        probe_input_(std::move(probe)),
        probe_(layout.probe.partition_keys(), context.work),
        memory_(context.work.memory, "a join") {}

  StatusOr<size_t> Prepare() override {
    STARBIT_RETURN_IF_ERROR(ConsumeAll(
        *probe_input_, context_, [&](const Chunk& chunk, size_t, size_t worker) -> Status {
          STARBIT_ASSIGN_OR_RETURN(const Chunk taken, layout_.probe.Take(chunk));
          return probe_.Add(worker, taken);
        }));
    probe_input_ = nullptr;
    STARBIT_RETURN_IF_ERROR(probe_.Finish());
    STARBIT_RETURN_IF_ERROR(ReserveForTasks());
    return SpilledPartitions::kCount;
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    return JoinPartition({*build_.spilled, probe_, task, build_.facts.rows}, emit);
  }

  bool HasUnboundedTasks() const override { return true; }

 private:
  using Slice = std::span<const SpilledChunk>;

  struct Partition {
    const SpilledPartitions& build;
    const SpilledPartitions& probe;
    size_t index;
    uint64_t parent_build_rows;
  };

  uint64_t TableBytes(uint64_t rows, uint64_t bytes) const {
    return JoinTable::EstimateBytes(layout_.node, rows, bytes);
  }

  // Reserves now for all tasks that can run at once, or the operators above would take it.
  Status ReserveForTasks() {
    constexpr uint64_t kMaxTaskBytes = kNoRow / 2;  // Which also bounds a table's rows.
    uint64_t largest_partition = 0;
    uint64_t largest_chunk = 0;
    size_t tasks = 0;
    const SpilledPartitions& build = *build_.spilled;
    for (size_t i = 0; i < SpilledPartitions::kCount; ++i) {
      tasks += build.chunks(i).empty() ? 0 : 1;
      largest_partition = std::max(largest_partition, TableBytes(build.rows(i), build.bytes(i)));
      for (const SpilledChunk& chunk : build.chunks(i)) {
        largest_chunk = std::max(largest_chunk, TableBytes(chunk.rows, chunk.bytes));
      }
    }
    tasks = std::min(tasks, context_.work.threads);
    const uint64_t share = context_.work.memory.free_bytes() / 2 / tasks;
    task_bytes_ = std::max(largest_chunk, std::min({largest_partition, share, kMaxTaskBytes}));
    return memory_.Resize(task_bytes_ * tasks);
  }

  // There is at least one slice, which may be empty.
  std::vector<Slice> CutSlices(Slice chunks) const {
    std::vector<Slice> slices;
    size_t first = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < chunks.size(); ++i) {
      const uint64_t more = TableBytes(chunks[i].rows, chunks[i].bytes);
      if (i > first && bytes + more > task_bytes_) {
        slices.push_back(chunks.subspan(first, i - first));
        first = i;
        bytes = 0;
      }
      bytes += more;
    }
    slices.push_back(chunks.subspan(first));
    return slices;
  }

  Status JoinPartition(const Partition& partition, Emit emit) {
    constexpr size_t kSlicesAsCostlyAsASplit = 3;
    const uint64_t build_rows = partition.build.rows(partition.index);
    const uint64_t probe_rows = partition.probe.rows(partition.index);
    if (build_rows == 0 && !KeepsUnmatchedProbeRows(kind_)) return OkStatus();
    if (probe_rows == 0 && !KeepsUnmatchedBuildRows(kind_)) return OkStatus();
    const std::vector<Slice> slices = CutSlices(partition.build.chunks(partition.index));
    if (slices.size() > kSlicesAsCostlyAsASplit &&
        build_rows < partition.parent_build_rows / 4 * 3) {
      return SplitAndJoin(partition, emit);
    }
    MemoryReservation state_memory(context_.work.memory, "a join");
    std::vector<MatchState> states;
    if (slices.size() > 1 && TracksProbeRows(kind_)) {
      STARBIT_RETURN_IF_ERROR(state_memory.Grow(probe_rows * sizeof(MatchState)));
      states.resize(probe_rows);
    }
    for (const Slice& slice : slices) {
      STARBIT_RETURN_IF_ERROR(JoinSlice(partition, slice, states, &slice == &slices.back(), emit));
    }
    return OkStatus();
  }

  // `states` has those of all probe rows if they must be kept from slice to slice.
  Status JoinSlice(const Partition& partition, Slice slice, std::span<MatchState> states,
                   bool is_last, Emit emit) {
    std::vector<Chunk> chunks;
    for (const SpilledChunk& chunk : slice) {
      STARBIT_ASSIGN_OR_RETURN(chunks.emplace_back(), partition.build.Read(chunk));
    }
    MemoryBudget reserved(UINT64_MAX);  // `memory_` stands for it.
    STARBIT_ASSIGN_OR_RETURN(const std::unique_ptr<JoinTable> table,
                             JoinTable::Make(layout_, build_.facts, std::move(chunks),
                                             MemoryReservation(reserved, "a join"), context_));
    for (const SpilledChunk& place : partition.probe.chunks(partition.index)) {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      STARBIT_ASSIGN_OR_RETURN(const Chunk probe, partition.probe.Read(place));
      if (states.empty()) {
        STARBIT_RETURN_IF_ERROR(table->Probe(probe, emit));
        continue;
      }
      STARBIT_RETURN_IF_ERROR(table->Match(probe, states.data(), emit));
      if (is_last) STARBIT_RETURN_IF_ERROR(table->Finish(probe, states.data(), emit));
      states = states.subspan(probe.rows);
    }
    return TracksBuildRows(kind_) ? table->EmitBuildRows(0, table->rows().rows, emit) : OkStatus();
  }

  Status SplitAndJoin(const Partition& partition, Emit emit) {
    STARBIT_ASSIGN_OR_RETURN(const auto build,
                             partition.build.Split(partition.build.chunks(partition.index)));
    STARBIT_ASSIGN_OR_RETURN(const auto probe,
                             partition.probe.Split(partition.probe.chunks(partition.index)));
    const uint64_t rows = partition.build.rows(partition.index);
    for (size_t index = 0; index < SpilledPartitions::kCount; ++index) {
      STARBIT_RETURN_IF_ERROR(JoinPartition({*build, *probe, index, rows}, emit));
    }
    return OkStatus();
  }

  const JoinLayout& layout_;
  const JoinKind kind_;
  const ExecContext& context_;
  const BuildSide build_;
  OperatorPtr probe_input_;
  SpilledPartitions probe_;
  MemoryReservation memory_;
  uint64_t task_bytes_ = 0;
};

}  // namespace

OperatorPtr MakeSpilledJoin(const JoinLayout& layout, BuildSide build, OperatorPtr probe,
                            const ExecContext& context) {
  return std::make_unique<SpilledJoin>(layout, std::move(build), std::move(probe), context);
}

}  // namespace starbit
