// AND, OR, CASE and COALESCE: the nodes that evaluate an operand only for the rows that need it.

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <utility>

#include "compute/eval/eval_node.h"
#include "compute/eval/lanes.h"

namespace starbit {
namespace {

// Some of the rows of a node.
class RowSubset {
 public:
  // Starts as all of them.
  explicit RowSubset(const EvalRows& all) : all_(all), count_(all.count) {}

  size_t count() const { return count_; }
  bool is_all() const { return count_ == all_.count; }

  // Where each row is among all the rows. Null if is_all().
  const uint32_t* places() const { return is_all() ? nullptr : places_.as<uint32_t>(); }

  // The rows for which `truths`, which has one for each, is or is not `truth`.
  RowSubset Where(const Truths& truths, uint8_t truth) const {
    return Narrow(&Truths::Find, truths, truth);
  }
  RowSubset WhereNot(const Truths& truths, uint8_t truth) const {
    return Narrow(&Truths::FindOthers, truths, truth);
  }

  // Valid while this is.
  EvalRows rows() {
    EvalRows rows = all_;
    if (is_all()) return rows;
    rows.count = count_;
    rows.selection = places();
    if (all_.selection != nullptr) {
      selection_ = Buffer(count_ * sizeof(uint32_t));
      auto* selection = selection_.as<uint32_t>();
      for (size_t i = 0; i < count_; ++i) selection[i] = all_.selection[rows.selection[i]];
      rows.selection = selection;
    }
    return rows;
  }

 private:
  RowSubset Narrow(decltype(&Truths::Find) find, const Truths& truths, uint8_t truth) const {
    RowSubset result(all_);
    result.places_ = Buffer(count_ * sizeof(uint32_t));
    result.count_ = (truths.*find)(truth, places(), result.places_.as<uint32_t>());
    return result;
  }

  EvalRows all_;
  size_t count_;
  Buffer places_;
  Buffer selection_;
};

// Puts a result together from the values of its branches. A later value replaces an earlier one.
class BranchMerger {
 public:
  BranchMerger(Type type, size_t size) : result_(type, size) {}

  void Put(const RowSubset& rows, const Operand& values) {
    const uint32_t* places = rows.places();
    const auto scatter = [places, count = rows.count()](auto* out, auto value_at) {
      if (places == nullptr) {
        for (size_t i = 0; i < count; ++i) out[i] = value_at(i);
      } else {
        for (size_t i = 0; i < count; ++i) out[places[i]] = value_at(i);
      }
    };
    VisitRepresentation(result_.type(), [&]<typename T>(T) {
      scatter(result_.mutable_data<T>(),
              [in = OperandReader<T>(values)](size_t i) { return in[i]; });
    });
    if (values.values.nulls() != nullptr || result_.nulls() != nullptr) {
      scatter(result_.mutable_nulls(), [&](size_t i) { return values.IsNull(i); });
    }
    if (result_.type().is_string()) owners_.emplace_back().RetainStringsOf(values.values);
  }

  Operand Finish() {
    // One list of owners, since a long chain of them would be destroyed recursively.
    if (!owners_.empty()) result_.Retain(std::make_shared<std::vector<Vector>>(std::move(owners_)));
    return {std::move(result_)};
  }

 private:
  Vector result_;
  std::vector<Vector> owners_;
};

// Beyond this, most branches are evaluated for rows that do not take them.
constexpr size_t kMostBlendedOperands = 13;

}  // namespace

StatusOr<Truths> EvalNode::TestAndOr(const EvalRows& rows) const {
  const bool is_and = expr_.kind == ExprKind::kAnd;
  const uint8_t decided = is_and ? Truths::kFalse : Truths::kTrue;
  STARBIT_ASSIGN_OR_RETURN(Truths result, args_[0].Test(rows));
  for (const EvalNode& arg : args().subspan(1)) {
    RowSubset open = RowSubset(rows).WhereNot(result, decided);
    if (open.count() == 0) break;
    // While most rows are open, gathering them costs more than testing the others too.
    const bool test_all = open.is_all() || (!arg.can_fail_ && open.count() > rows.count / 2);
    STARBIT_ASSIGN_OR_RETURN(const Truths truths, arg.Test(test_all ? rows : open.rows()));
    if (!test_all) {
      const uint32_t* places = open.places();
      const uint8_t* in = truths.data();
      uint8_t* out = result.data();
      for (size_t i = 0, count = open.count(); i < count; ++i) {
        out[places[i]] = is_and ? std::min(out[places[i]], in[i]) : std::max(out[places[i]], in[i]);
      }
    } else if (is_and) {
      result.And(truths);
    } else {
      result.Or(truths);
    }
  }
  return result;
}

void EvalNode::CodeLabels() {
  std::vector<EvalNode*> branches = {&args_.back()};
  for (size_t then = 1; then < args_.size(); then += 2) branches.push_back(&args_[then]);
  std::vector<Value> labels;
  for (const EvalNode* branch : branches) {
    if (branch->expr_.kind != ExprKind::kConstant) return;
    labels.push_back(branch->expr_.value);
  }
  labels_ = std::make_shared<const Vector>(Vector::Of(expr_.type, labels));
  for (int64_t code = 0; code < std::ssize(branches); ++code) {
    branches[code]->constant_ = ConstantOperand(Value::BigInt(code));
  }
}

StatusOr<Operand> EvalNode::EvaluateCase(const EvalRows& rows) const {
  // Cheap operands cost less to take for all rows than for some. If that fails, it may have been
  // for a row that does not need them.
  const auto is_cheap = [](const EvalNode& arg) {
    return arg.args_.empty() || (!arg.is_costly_ && ValueBytes(arg.expr_.type) == sizeof(int64_t));
  };
  const bool blends =
      args_.size() <= kMostBlendedOperands && std::ranges::all_of(args().subspan(1), is_cheap);
  StatusOr<Operand> result = blends ? BlendBranches(rows) : MergeBranches(rows);
  if (blends && !result.ok()) result = MergeBranches(rows);
  if (!result.ok() || labels_ == nullptr) return result;

  if (result->values.is_narrow()) return Operand{result->values.WithDictionary(labels_)};
  Vector labels(labels_, rows.count);
  const OperandReader<int64_t> codes(*result);
  for (size_t i = 0; i < rows.count; ++i)
    labels.mutable_codes()[i] = static_cast<uint32_t>(codes[i]);
  return Operand{std::move(labels)};
}

StatusOr<Operand> EvalNode::BlendBranches(const EvalRows& rows) const {
  STARBIT_ASSIGN_OR_RETURN(Operand result, args_.back().EvaluateNarrow(rows));
  for (size_t when = args_.size() - 1; when > 0;) {
    when -= 2;
    STARBIT_ASSIGN_OR_RETURN(const Truths truths, args_[when].Test(rows));
    if (std::memchr(truths.data(), Truths::kTrue, rows.count) == nullptr) continue;
    STARBIT_ASSIGN_OR_RETURN(Operand then, args_[when + 1].EvaluateNarrow(rows));
    result = Blend(truths, std::move(then), std::move(result));
  }
  return result;
}

StatusOr<Operand> EvalNode::MergeBranches(const EvalRows& rows) const {
  BranchMerger result(labels_ != nullptr ? TypeId::kBigInt : expr_.type, rows.count);
  RowSubset open(rows);
  for (size_t when = 0; open.count() > 0; when += 2) {
    const bool is_else = when + 1 == args_.size();
    RowSubset taken = open;
    if (!is_else) {
      STARBIT_ASSIGN_OR_RETURN(const Truths truths, args_[when].Test(open.rows()));
      taken = open.Where(truths, Truths::kTrue);
      if (taken.count() == 0) continue;
      open = open.WhereNot(truths, Truths::kTrue);
    }
    const EvalNode& branch = args_[is_else ? when : when + 1];
    STARBIT_ASSIGN_OR_RETURN(Operand values, branch.Evaluate(taken.rows()));
    if (taken.is_all()) return values;
    result.Put(taken, values);
    if (is_else) break;
  }
  return result.Finish();
}

StatusOr<Operand> EvalNode::EvaluateCoalesce(const EvalRows& rows) const {
  if (args_.size() == 2 && args_[1].args_.empty()) {
    STARBIT_ASSIGN_OR_RETURN(Operand first, args_[0].EvaluateNarrow(rows));
    if (first.values.nulls() == nullptr) return first;
    STARBIT_ASSIGN_OR_RETURN(Operand second, args_[1].EvaluateNarrow(rows));
    const Truths is_null = Truths::FromNulls(first, rows.count);
    // The NULL rows are not taken from it, so it keeps its bounds.
    const std::optional<IntRange> bounds = first.values.bounds();
    if (!first.is_constant) first.values.ShareNulls(Vector());
    first.values.set_bounds(bounds);
    return Blend(is_null, std::move(second), std::move(first));
  }
  BranchMerger result(expr_.type, rows.count);
  RowSubset open(rows);
  for (const EvalNode& arg : args_) {
    STARBIT_ASSIGN_OR_RETURN(Operand values, arg.Evaluate(open.rows()));
    if (open.is_all() && values.values.nulls() == nullptr) return values;
    result.Put(open, values);
    open = open.Where(Truths::FromNulls(values, open.count()), Truths::kTrue);
    if (open.count() == 0) break;
  }
  return result.Finish();
}

}  // namespace starbit
