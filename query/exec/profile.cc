#include "query/exec/profile.h"

#include <chrono>
#include <utility>

#include "query/exec/build_operator.h"
#include "query/exec/consume.h"

namespace starbit {
namespace {

// While it lives, the thread's time goes to one operator, or to none. Scopes nest.
class TimeScope {
 public:
  explicit TimeScope(OperatorProfile* profile) : outer_(SwitchTo(profile)) {}
  TimeScope(const TimeScope&) = delete;
  TimeScope& operator=(const TimeScope&) = delete;
  ~TimeScope() { SwitchTo(outer_); }

  OperatorProfile* outer() const { return outer_; }

 private:
  static OperatorProfile* SwitchTo(OperatorProfile* next) {
    thread_local OperatorProfile* current = nullptr;
    thread_local std::chrono::steady_clock::time_point since;
    const auto now = std::chrono::steady_clock::now();
    if (current != nullptr) current->nanos += std::chrono::nanoseconds(now - since).count();
    since = now;
    return std::exchange(current, next);
  }

  OperatorProfile* const outer_;
};

class ProfiledOperator final : public Operator {
 public:
  ProfiledOperator(OperatorPtr measured, OperatorProfile& profile)
      : measured_(std::move(measured)), profile_(profile) {}

  void OfferFilter(const ExprPtr& predicate) override { measured_->OfferFilter(predicate); }
  void OfferKeys(const std::vector<ColumnId>& columns,
                 const std::shared_ptr<const KeySet>& keys) override {
    measured_->OfferKeys(columns, keys);
  }
  void OfferBound(const BoundOffer& offer) override { measured_->OfferBound(offer); }
  std::optional<Value> BestKeyOf(size_t task) const override { return measured_->BestKeyOf(task); }
  void OfferSummary(const SummaryOffer& offer) override {
    SummaryOffer measured = offer;
    measured.take = [this, take = offer.take](const SummaryOffer::Summary& summary, size_t worker) {
      profile_.rows += summary.summed_rows;
      const TimeScope consuming(consumer_);
      return take(summary, worker);
    };
    measured_->OfferSummary(measured);
  }
  void WantOnlyCount() override { measured_->WantOnlyCount(); }
  void AcceptNarrow() override { measured_->AcceptNarrow(); }
  std::vector<IntRange> BoundsByTask(ColumnId column) const override {
    return measured_->BoundsByTask(column);
  }

  StatusOr<size_t> Prepare() override {
    const TimeScope scope(&profile_);
    consumer_ = scope.outer();
    profile_.ran = true;
    return measured_->Prepare();
  }

  Status Run(size_t task, size_t worker, Emit emit) override {
    const TimeScope scope(&profile_);
    return measured_->Run(task, worker, [&](const Chunk& chunk) {
      profile_.rows += chunk.rows;
      const TimeScope consuming(consumer_);
      return emit(chunk);
    });
  }

  bool HasUnboundedTasks() const override { return measured_->HasUnboundedTasks(); }

 private:
  const OperatorPtr measured_;
  OperatorProfile& profile_;
  OperatorProfile* consumer_ = nullptr;
};

}  // namespace

OperatorPtr WithProfile(OperatorPtr measured, OperatorProfile& profile) {
  return std::make_unique<ProfiledOperator>(std::move(measured), profile);
}

Status ProfilePlan(const ExecContext& context, QueryProfile& profile) {
  ExecContext profiled = context;
  profiled.profile = &profile;
  const OperatorPtr root = BuildOperator(*context.plan.root, profiled);
  return ConsumeAll(*root, profiled, [](const Chunk&, size_t, size_t) { return OkStatus(); });
}

}  // namespace starbit
