#include "query/exec/window.h"

#include <algorithm>
#include <mutex>
#include <optional>

#include <absl/algorithm/container.h>

#include "compute/hash/hash_partition.h"
#include "compute/spill/spilled_partitions.h"
#include "compute/vectors/concatenate_chunks.h"
#include "compute/window/partition_tops.h"
#include "query/exec/build_operator.h"
#include "query/exec/consume.h"
#include "query/exec/forward_offers.h"
#include "query/exec/projection.h"
#include "query/exec/row_numbers.h"
#include "query/exec/window_batch.h"
#include "query/exec/window_stream.h"

namespace starbit {
namespace {

constexpr size_t kMaxUnsplitRows = size_t{1} << 14;
constexpr size_t kBucketRows = size_t{1} << 14;
constexpr size_t kRowsSplitTogether = size_t{1} << 16;
constexpr size_t kWindowTaskRows = 8 * kChunkRows;

// Splits its input into buckets by the hash of PARTITION BY, on disk if memory runs short, and each
// bucket is a task. Input that cannot be split, or is not worth it, is one batch that tasks share.
// If the calls can stream, rows that would make too large a batch go to a WindowStream instead.
class WindowOperator final : public Operator {
 public:
  WindowOperator(const WindowNode& node, const ExecContext& context)
      : node_(node),
        context_(context),
        work_(context.work),
        input_(BuildOperator(*node.inputs[0], context)),
        columns_(node, context.plan),
        memory_(work_.memory, "a window's partition"),
        stream_(context.settings.Allows("stream_windows") ? WindowStream::For(node, columns_, work_)
                                                          : nullptr) {}

  void OfferFilter(const ExprPtr& predicate) override {
    ForwardFilter(
        predicate, [this](ColumnId column) { return PartitionKey(column); }, *input_);
  }

  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    ForwardKeys(
        columns, keys, [this](ColumnId column) { return PartitionKey(column); }, *input_);
  }

  StatusOr<size_t> Prepare() override {
    STARBIT_RETURN_IF_ERROR(ConsumeInput());
    input_ = nullptr;
    if (spill_ != nullptr) {
      STARBIT_RETURN_IF_ERROR(spill_->Finish());
      return StreamLargeBuckets(SpilledPartitions::kCount);
    }
    if (streams_) return StreamLargeBuckets(0);
    if (rows_ == 0) return 0;
    std::ranges::stable_sort(collected_, {}, &Collected::task);
    std::vector<Chunk> chunks;
    for (Collected& some : std::exchange(collected_, {})) chunks.push_back(std::move(some.rows));
    const bool is_small = rows_ <= kMaxUnsplitRows && Fits(rows_, memory_.bytes());
    if (!columns_.partition_by.empty() && !is_small) return SplitIntoBuckets(std::move(chunks));
    STARBIT_RETURN_IF_ERROR(memory_.Resize(0));
    STARBIT_RETURN_IF_ERROR(only_batch_.emplace(node_, columns_, work_).Prepare(std::move(chunks)));
    return (rows_ + kWindowTaskRows - 1) / kWindowTaskRows;
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    if (only_batch_.has_value()) {
      return only_batch_->EmitRows(task * kWindowTaskRows,
                                   std::min(rows_, (task + 1) * kWindowTaskRows), emit);
    }
    if (task == is_streamed_.size()) return stream_->Run(emit);
    if (is_streamed_[task]) return OkStatus();
    if (spill_ != nullptr) return RunSpilled(*spill_, task, emit);
    uint64_t bytes = 0;
    for (const Chunk& chunk : buckets_[task]) bytes += chunk.bytes();
    {
      const std::lock_guard lock(mutex_);
      STARBIT_RETURN_IF_ERROR(memory_.Resize(memory_.bytes() - std::min(bytes, memory_.bytes())));
    }
    return RunBatch(std::move(buckets_[task]), emit);
  }

  bool HasUnboundedTasks() const override { return !only_batch_.has_value(); }

 private:
  struct Collected {
    size_t task;
    size_t worker;
    Chunk rows;
  };

  ExprPtr PartitionKey(ColumnId column) const {
    for (const ExprPtr& key : node_.partition_by) {
      if (key->kind == ExprKind::kColumn && key->column == column) return key;
    }
    return nullptr;
  }

  PartitionTops::Spec TopsSpec() const {
    PartitionTops::Spec spec{.partition_by = columns_.partition_by,
                             .limit = node_.limit.value_or(1)};
    for (const ExprPtr& key : node_.partition_by) spec.partition_types.push_back(key->type);
    for (size_t i = spec.partition_by.size(); i < columns_.order.columns.size(); ++i) {
      // DISTINCT ON is ordered by its own keys first, which tell no two rows of a partition apart.
      if (absl::c_linear_search(spec.partition_by, columns_.order.columns[i])) continue;
      spec.order.columns.push_back(columns_.order.columns[i]);
      spec.order.directions.push_back(columns_.order.directions[i]);
    }
    for (const WindowCall& call : node_.calls) {
      spec.keeps_ties |= call.function != WindowFunction::kRowNumber;
      spec.counts_values |= call.function == WindowFunction::kDenseRank;
    }
    return spec;
  }

  // As for the latest rows of a table in the order of time, where each would replace the last.
  bool HasBestRowsLast(const SortOrder& order) const {
    if (order.columns.empty() || !context_.settings.Allows("top_n_bound")) return false;
    const Expr& key = *columns_.exprs[order.columns[0]];
    if (key.kind != ExprKind::kColumn) return false;
    const std::vector<IntRange> bounds = input_->BoundsByTask(key.column);
    if (bounds.size() < 2) return false;
    return order.directions[0].descending ? bounds.front().high < bounds.back().low
                                          : bounds.back().high < bounds.front().low;
  }

  // With a limit, each worker first drops the rows that it can tell are beyond it.
  Status ConsumeInput() {
    const Projection projection(columns_.exprs, node_.inputs[0]->Outputs());
    STARBIT_ASSIGN_OR_RETURN(const size_t tasks, input_->Prepare());
    PartitionTops::Spec spec = TopsSpec();
    const bool runs_backwards = node_.limit && HasBestRowsLast(spec.order);
    spec.keeps_ties |= runs_backwards;  // The first to come is then not the one that wins.
    std::vector<std::unique_ptr<PartitionTops>> tops(work_.threads);
    if (node_.limit) {
      for (auto& own : tops) own = std::make_unique<PartitionTops>(spec, work_);
    }
    const auto finish = [&](size_t worker) {
      const std::unique_ptr<PartitionTops> own = std::move(tops[worker]);
      if (own == nullptr) return OkStatus();
      return std::move(*own).Finish(
          [&](Chunk rows, size_t task) { return Collect(std::move(rows), task, worker); });
    };
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(tasks, [&](size_t turn, size_t worker) {
      const size_t task = runs_backwards ? tasks - 1 - turn : turn;
      return input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
        STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
        STARBIT_ASSIGN_OR_RETURN(Chunk rows, projection.Evaluate(chunk));
        if (tops[worker] == nullptr) return Collect(std::move(rows), task, worker);
        return tops[worker]->Add(rows, task) ? OkStatus() : finish(worker);
      });
    }));
    if (!node_.limit) return OkStatus();
    return work_.ParallelFor(tops.size(),
                             [&](size_t owner, size_t /*worker*/) { return finish(owner); });
  }

  // Whether every worker could have such a batch.
  bool Fits(uint64_t rows, uint64_t bytes) const {
    return WindowBatch::NeededBytes(node_, rows, bytes) <=
           work_.memory.limit_bytes() / (2 * work_.threads);
  }

  Status Collect(Chunk rows, size_t task, size_t worker) {
    const size_t bytes = rows.bytes();
    std::unique_lock lock(mutex_);
    if (streams_) {
      lock.unlock();
      return stream_->Add(worker, task, std::move(rows));
    }
    rows_ += rows.rows;
    collected_.push_back({task, worker, std::move(rows)});
    if (spill_ == nullptr) {
      Status charged = memory_.Grow(bytes);
      if (columns_.partition_by.empty()) {
        return stream_ != nullptr && (!charged.ok() || IsTooLarge(rows_, memory_.bytes()))
                   ? StreamCollected()
                   : charged;
      }
      if (charged.ok() && !work_.memory.ShouldSpill(memory_.bytes())) return OkStatus();
      spill_ = std::make_unique<SpilledPartitions>(columns_.partition_by, work_);
    }
    std::vector<Collected> waiting = std::exchange(collected_, {});
    STARBIT_RETURN_IF_ERROR(memory_.Resize(0));
    lock.unlock();
    for (Collected& some : waiting) {
      STARBIT_RETURN_IF_ERROR(spill_->Add(worker, std::exchange(some.rows, {})));
    }
    return OkStatus();
  }

  // Whether such a batch would leave the other operators too little.
  bool IsTooLarge(uint64_t rows, uint64_t bytes) const {
    return WindowBatch::NeededBytes(node_, rows, bytes) >
           (work_.memory.free_bytes() + memory_.bytes()) / 4 * 3;
  }

  Status Stream(size_t worker, size_t task, Chunk rows) {
    streams_ = true;
    STARBIT_RETURN_IF_ERROR(
        memory_.Resize(memory_.bytes() - std::min(rows.bytes(), memory_.bytes())));
    return rows.rows == 0 ? OkStatus() : stream_->Add(worker, task, std::move(rows));
  }

  Status StreamCollected() {
    for (Collected& some : std::exchange(collected_, {})) {
      STARBIT_RETURN_IF_ERROR(Stream(some.worker, some.task, std::exchange(some.rows, {})));
    }
    return OkStatus();
  }

  // Returns the number of tasks: the buckets, and then the stream if it has rows.
  StatusOr<size_t> StreamLargeBuckets(size_t buckets) {
    is_streamed_.resize(buckets);
    const uint64_t row_bytes = memory_.bytes() / rows_;
    for (size_t bucket = 0; stream_ != nullptr && bucket < buckets; ++bucket) {
      if (spill_ != nullptr) {
        if (Fits(spill_->rows(bucket), spill_->bytes(bucket))) continue;
        for (const SpilledChunk& spilled : spill_->chunks(bucket)) {
          STARBIT_ASSIGN_OR_RETURN(Chunk rows, spill_->Read(spilled));
          STARBIT_RETURN_IF_ERROR(Stream(0, 0, std::move(rows)));
        }
      } else {
        uint64_t rows = 0;
        for (const Chunk& chunk : buckets_[bucket]) rows += chunk.rows;
        if (Fits(rows, rows * row_bytes)) continue;
        for (Chunk& chunk : buckets_[bucket])
          STARBIT_RETURN_IF_ERROR(Stream(0, 0, std::exchange(chunk, {})));
      }
      is_streamed_[bucket] = true;
    }
    if (!streams_) return buckets;
    STARBIT_RETURN_IF_ERROR(stream_->Finish());
    return buckets + 1;
  }

  StatusOr<size_t> SplitIntoBuckets(std::vector<Chunk> chunks) {
    std::vector<std::vector<Chunk>> inputs;
    size_t rows = kRowsSplitTogether;
    for (Chunk& chunk : chunks) {
      if (rows >= kRowsSplitTogether) {
        inputs.emplace_back();
        rows = 0;
      }
      rows += chunk.rows;
      inputs.back().push_back(std::move(chunk));
    }
    const int bits = std::clamp(static_cast<int>(std::bit_width(rows_ / kBucketRows)), 4, 8);
    buckets_.assign(size_t{1} << bits, std::vector<Chunk>(inputs.size()));
    const SortOrder partition_by{.columns = columns_.partition_by};
    STARBIT_RETURN_IF_ERROR(
        work_.ParallelFor(inputs.size(), [&](size_t input, size_t /*worker*/) -> Status {
          STARBIT_ASSIGN_OR_RETURN(const Chunk all,
                                   ConcatenateChunks(std::exchange(inputs[input], {}), work_));
          std::vector<Chunk> shares = PartitionByHash(all, partition_by.KeysOf(all), bits);
          for (size_t i = 0; i < shares.size(); ++i) {
            if (shares[i].rows > 0) buckets_[i][input] = std::move(shares[i]);
          }
          return OkStatus();
        }));
    return StreamLargeBuckets(buckets_.size());
  }

  Status RunSpilled(const SpilledPartitions& spill, size_t bucket, Emit emit) const {
    if (!spill.can_split() || Fits(spill.rows(bucket), spill.bytes(bucket))) {
      std::vector<Chunk> chunks;
      MemoryReservation memory(work_.memory, "a window's partition");
      STARBIT_RETURN_IF_ERROR(memory.Resize(spill.bytes(bucket)));
      for (const SpilledChunk& spilled : spill.chunks(bucket)) {
        STARBIT_ASSIGN_OR_RETURN(chunks.emplace_back(), spill.Read(spilled));
      }
      STARBIT_RETURN_IF_ERROR(memory.Resize(0));
      return RunBatch(std::move(chunks), emit);
    }
    STARBIT_ASSIGN_OR_RETURN(const auto finer, spill.Split(spill.chunks(bucket)));
    for (size_t i = 0; i < SpilledPartitions::kCount; ++i) {
      STARBIT_RETURN_IF_ERROR(RunSpilled(*finer, i, emit));
    }
    return OkStatus();
  }

  Status RunBatch(std::vector<Chunk> chunks, Emit emit) const {
    std::erase_if(chunks, [](const Chunk& chunk) { return chunk.rows == 0; });
    if (chunks.empty()) return OkStatus();
    WindowBatch batch(node_, columns_, work_);
    STARBIT_RETURN_IF_ERROR(batch.Prepare(std::move(chunks)));
    return batch.EmitRows(0, batch.rows(), emit);
  }

  const WindowNode& node_;
  const ExecContext& context_;
  const WorkContext& work_;
  OperatorPtr input_;  // Dropped once it is consumed.
  const WindowColumns columns_;

  std::mutex mutex_;
  MemoryReservation memory_;
  std::vector<Collected> collected_;
  size_t rows_ = 0;

  // One of these has the rows.
  std::optional<WindowBatch> only_batch_;
  std::vector<std::vector<Chunk>> buckets_;
  std::unique_ptr<SpilledPartitions> spill_;

  const std::unique_ptr<WindowStream> stream_;  // Null if the calls cannot stream.
  bool streams_ = false;
  std::vector<bool> is_streamed_;  // For each bucket.
};

}  // namespace

OperatorPtr MakeWindowOperator(const WindowNode& node, const ExecContext& context) {
  if (OnlyNumbersRows(node) && context.settings.Allows("stream_row_numbers")) {
    return MakeRowNumbersOperator(node, context);
  }
  return std::make_unique<WindowOperator>(node, context);
}

}  // namespace starbit
