#include "query/exec/enough_groups.h"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>

#include "compute/hash/key_table.h"
#include "query/exec/build_operator.h"
#include "query/exec/projection.h"

namespace starbit {
namespace {

// The sample begins with so many rows, and so many more for each wanted group.
constexpr uint64_t kFirstSampledRows = 4 * kChunkRows;
constexpr uint64_t kSampledRowsPerGroup = 24;
constexpr uint64_t kRowsPerLaterSample = 256;

class EnoughGroups final : public Operator {
 public:
  EnoughGroups(const AggregateNode& node, uint64_t wanted, const ExecContext& context)
      : wanted_(wanted),
        most_bytes_(context.work.memory.limit_bytes() / 8),
        input_(BuildOperator(*node.inputs[0], context)),
        memory_(context.work.memory, "groups") {
    std::vector<ExprPtr> keys;
    std::vector<Type> types;
    for (const NamedExpr& group : node.groups) {
      keys.push_back(group.expr);
      types.push_back(group.expr->type);
    }
    keys_.emplace(keys, node.inputs[0]->Outputs());
    groups_.emplace(std::move(types));
  }

  void OfferFilter(const ExprPtr& predicate) override { input_->OfferFilter(predicate); }
  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    input_->OfferKeys(columns, keys);
  }

  StatusOr<size_t> Prepare() override { return input_->Prepare(); }

  Status Run(size_t task, size_t worker, Emit emit) override {
    if (has_enough_) return OkStatus();
    bool stopped = false;
    const Status status = input_->Run(task, worker, [&](const Chunk& chunk) -> Status {
      STARBIT_RETURN_IF_ERROR(emit(chunk));
      STARBIT_RETURN_IF_ERROR(Sample(chunk));
      stopped = has_enough_;
      return stopped ? absl::CancelledError("no more groups are needed") : OkStatus();
    });
    return stopped ? OkStatus() : status;
  }

  bool HasUnboundedTasks() const override { return input_->HasUnboundedTasks(); }

 private:
  Status Sample(const Chunk& chunk) {
    const uint64_t allowed = kFirstSampledRows + kSampledRowsPerGroup * wanted_ +
                             (passed_rows_ += chunk.rows) / kRowsPerLaterSample;
    if (sampled_rows_ >= allowed) return OkStatus();
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock.owns_lock() || !groups_) return OkStatus();
    sampled_rows_ += chunk.rows;
    STARBIT_ASSIGN_OR_RETURN(const Chunk keys, keys_->Evaluate(chunk));
    const Buffer ids(chunk.rows * sizeof(uint32_t));
    groups_->Insert(keys.columns, ids.as<uint32_t>());
    if (groups_->size() >= wanted_) has_enough_ = true;
    if (has_enough_ || groups_->bytes() > most_bytes_ || !memory_.Resize(groups_->bytes()).ok()) {
      groups_.reset();
      return memory_.Resize(0);
    }
    return OkStatus();
  }

  const uint64_t wanted_;
  const uint64_t most_bytes_;
  const OperatorPtr input_;
  std::optional<Projection> keys_;
  std::atomic<bool> has_enough_ = false;
  std::atomic<uint64_t> passed_rows_ = 0;
  std::atomic<uint64_t> sampled_rows_ = 0;

  std::mutex mutex_;
  MemoryReservation memory_;
  std::optional<KeyTable> groups_;  // Unset once the counting has ended.
};

}  // namespace

OperatorPtr BuildInputOfAggregate(const AggregateNode& node, const ExecContext& context) {
  if (!node.enough_groups || node.groups.empty() || node.phase == AggregatePhase::kFinal) {
    return BuildOperator(*node.inputs[0], context);
  }
  return std::make_unique<EnoughGroups>(node, *node.enough_groups, context);
}

}  // namespace starbit
