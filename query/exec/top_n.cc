#include "query/exec/top_n.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "compute/expr/expr_builder.h"
#include "compute/sort/external_sort.h"
#include "compute/sort/sort_bound.h"
#include "compute/sort/top_rows.h"
#include "query/exec/build_operator.h"

namespace starbit {
namespace {

// Rows that are too long for the best of them to be held go on to an external sort.
class TopNOperator final : public Operator {
 public:
  TopNOperator(const SortNode& node, SortOrder order, const ExecContext& context)
      : node_(node),
        limit_(node.limit.value_or(0)),
        context_(context),
        input_(BuildOperator(*node.inputs[0], context)),
        order_(std::move(order)),
        bound_(std::make_shared<SortBound>(order_.directions, limit_)),
        tops_(context.work.threads) {
    order_.columns.push_back(node.Outputs().size());
    order_.directions.emplace_back();
  }

  StatusOr<size_t> Prepare() override {
    if (limit_ == 0) return 0;
    if (context_.settings.Allows("top_n_bound")) {
      BoundOffer offer{.bound = bound_};
      for (const SortKey& key : node_.keys) {
        offer.keys.push_back(MakeColumn(key.column, context_.plan.columns[key.column].type));
      }
      input_->OfferBound(offer);
    }
    STARBIT_ASSIGN_OR_RETURN(const size_t count, input_->Prepare());
    const std::vector<Task> tasks = BestFirst(count);
    STARBIT_RETURN_IF_ERROR(context_.work.ParallelFor(
        count, [&](size_t position, size_t worker) { return Consume(tasks[position], worker); }));
    if (overflow_) {
      for (size_t worker = 0; worker < tops_.size(); ++worker) {
        if (tops_[worker] != nullptr) STARBIT_RETURN_IF_ERROR(Overflow(worker));
      }
      return overflow_->Finish();
    }
    std::erase(tops_, nullptr);
    if (tops_.empty()) return 0;
    for (; tops_.size() > 1; tops_.pop_back()) {
      STARBIT_ASSIGN_OR_RETURN(const std::vector<Chunk> chunks, tops_.back()->Finish());
      for (const Chunk& chunk : chunks) STARBIT_RETURN_IF_ERROR(tops_[0]->Add(chunk));
    }
    STARBIT_ASSIGN_OR_RETURN(result_, tops_[0]->Finish());
    for (Chunk& chunk : result_) chunk.columns.pop_back();
    return result_.size();
  }

  Status Run(size_t task, size_t /*worker*/, Emit emit) override {
    STARBIT_ASSIGN_OR_RETURN(Chunk rows, overflow_ ? overflow_->Piece(task) : result_[task]);
    if (overflow_) rows.columns.pop_back();
    for (size_t first = 0; first < rows.rows; first += kChunkRows) {
      STARBIT_RETURN_IF_ERROR(emit(rows.Slice(first, std::min(kChunkRows, rows.rows - first))));
    }
    return OkStatus();
  }

  bool HasUnboundedTasks() const override { return false; }

 private:
  struct Task {
    size_t number;
    std::optional<Value> key;
  };

  // A task without a key comes first.
  bool Precedes(const Task& a, const Task& b) const {
    const int order = a.key && b.key ? CompareInOrder(*a.key, *b.key, bound_->direction())
                                     : int{a.key.has_value()} - int{b.key.has_value()};
    return order != 0 ? order < 0 : a.number < b.number;
  }

  std::vector<Task> BestFirst(size_t count) const {
    std::vector<Task> tasks;
    tasks.reserve(count);
    for (size_t task = 0; task < count; ++task) tasks.push_back({task, input_->BestKeyOf(task)});
    std::sort(tasks.begin(), tasks.end(),
              [&](const Task& a, const Task& b) { return Precedes(a, b); });
    return tasks;
  }

  bool IsNeedless(const Task& task) {
    const std::lock_guard lock(mutex_);
    return last_row_ && Precedes(*last_row_, task);
  }

  void NoteLastRow(const std::vector<Value>& keys) {
    bound_->Tighten(std::span(keys).first(node_.keys.size()));
    // With one key, a later task's rows lose every tie. With more, those of any task may win.
    const Task last = {node_.keys.size() == 1 ? keys[1].As<size_t>() : SIZE_MAX, keys[0]};
    const std::lock_guard lock(mutex_);
    if (!last_row_ || Precedes(last, *last_row_)) last_row_ = last;
  }

  Status Consume(const Task& task, size_t worker) {
    if (task.key && IsNeedless(task)) return OkStatus();
    std::unique_ptr<TopRows>& top = tops_[worker];
    return input_->Run(task.number, worker, [&](const Chunk& chunk) -> Status {
      STARBIT_RETURN_IF_ERROR(context_.CheckRunning());
      if (top == nullptr) top = std::make_unique<TopRows>(order_, limit_, context_.work);
      Chunk numbered = chunk;
      numbered.columns.push_back(
          Vector::Repeat(Value::BigInt(static_cast<int64_t>(task.number)), chunk.rows));
      const uint64_t prunings = top->prunings();
      STARBIT_RETURN_IF_ERROR(top->Add(numbered));
      if (top->prunings() != prunings) NoteLastRow(top->last_keys());
      const WorkContext& work = context_.work;
      return top->bytes() > work.memory.limit_bytes() / (4 * work.threads) ? Overflow(worker)
                                                                           : OkStatus();
    });
  }

  Status Overflow(size_t worker) {
    std::call_once(overflow_once_, [&] { overflow_.emplace(order_, context_.work); });
    for (Chunk& rows : tops_[worker]->TakeRows()) {
      STARBIT_RETURN_IF_ERROR(overflow_->Add(worker, worker, std::exchange(rows, {})));
    }
    return OkStatus();
  }

  const SortNode& node_;
  const uint64_t limit_;
  const ExecContext& context_;
  const OperatorPtr input_;
  SortOrder order_;
  const std::shared_ptr<SortBound> bound_;
  std::vector<std::unique_ptr<TopRows>> tops_;  // The first holds the reservation for `result_`.
  std::vector<Chunk> result_;
  std::once_flag overflow_once_;
  std::optional<ExternalSort> overflow_;

  std::mutex mutex_;
  std::optional<Task> last_row_;  // The key and the task of the last row that may be needed.
};

}  // namespace

OperatorPtr MakeTopNOperator(const SortNode& node, SortOrder order, const ExecContext& context) {
  return std::make_unique<TopNOperator>(node, std::move(order), context);
}

}  // namespace starbit
