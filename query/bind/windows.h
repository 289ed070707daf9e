#pragma once

#include <memory>
#include <span>
#include <vector>

#include <absl/functional/function_ref.h>

#include "query/bind/bind_context.h"
#include "query/plan/column_set.h"

namespace starbit {

// Collects the window calls of one SELECT. Calls with the same partitions and order share a node.
class Windows {
 public:
  Windows(BindContext& context, std::span<const ast::NamedWindow> named)
      : context_(context), named_(named) {}

  // `window` with all that it takes from the named window that it builds on.
  StatusOr<ast::Window> Resolve(const ast::Window& window) const { return Resolve(window, named_); }

  // Gives `call` its id, and returns the column of its result.
  StatusOr<ExprPtr> Add(std::vector<ExprPtr> partition_by, std::vector<OrderedExpr> order_by,
                        WindowCall call, Type type, uint32_t offset);

  const ColumnSet& results() const { return results_; }

  // Visits all that the calls compute from their input rows, with the place of a call.
  void ForEachExpr(absl::FunctionRef<void(ExprPtr&, uint32_t offset)> visit);

  PlanPtr Build(PlanPtr input) &&;

 private:
  struct Entry {
    std::unique_ptr<WindowNode> node;
    uint32_t offset;
  };

  StatusOr<ast::Window> Resolve(const ast::Window& window,
                                std::span<const ast::NamedWindow> named) const;

  BindContext& context_;
  std::span<const ast::NamedWindow> named_;
  std::vector<Entry> entries_;
  ColumnSet results_;
};

bool SameOrder(std::span<const OrderedExpr> a, std::span<const OrderedExpr> b);

}  // namespace starbit
