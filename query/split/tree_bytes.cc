// Each struct's fields are listed once, for both directions.

#include "query/split/tree_bytes.h"

#include <limits>
#include <type_traits>

#include <absl/algorithm/container.h>

#include "query/sql/statement_limits.h"

namespace starbit {
namespace {

// Rules add nodes to those that the binder counts.
constexpr int kMaxTreeDepth = 4 * kMaxPlanDepth;

constexpr JoinKind LastOf(JoinKind /*kind*/) { return JoinKind::kSingle; }
constexpr AggregateKind LastOf(AggregateKind /*kind*/) { return AggregateKind::kInOrder; }
constexpr AggregatePhase LastOf(AggregatePhase /*phase*/) { return AggregatePhase::kFinal; }
constexpr WindowFunction LastOf(WindowFunction /*function*/) { return WindowFunction::kNthValue; }
constexpr FrameBound::Kind LastOf(FrameBound::Kind /*kind*/) {
  return FrameBound::Kind::kUnboundedFollowing;
}
constexpr WindowFrame::Unit LastOf(WindowFrame::Unit /*unit*/) {
  return WindowFrame::Unit::kGroups;
}
constexpr WindowFrame::Exclusion LastOf(WindowFrame::Exclusion /*exclusion*/) {
  return WindowFrame::Exclusion::kTies;
}

// An expression that may be null.
template <typename Pointer>
struct IfSet {
  Pointer& expr;
};
template <typename Pointer>
IfSet(Pointer&) -> IfSet<Pointer>;

// `T` is const for a writer.
template <typename Io, typename T>
void FieldsOfPlan(Io& io, T& it) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Plain, ScanColumn>) {
    io(it.id, it.source);
  } else if constexpr (std::is_same_v<Plain, Dimension>) {
    io(it.foreign_key, it.scan, it.keeps_unmatched, IfSet{it.null_key}, it.needs_join_index);
  } else if constexpr (std::is_same_v<Plain, NamedExpr>) {
    io(it.id, it.expr);
  } else if constexpr (std::is_same_v<Plain, JoinKey>) {
    io(it.left, it.right, it.nulls_match, it.left_values);
  } else if constexpr (std::is_same_v<Plain, SortDirection>) {
    io(it.descending, it.nulls_first);
  } else if constexpr (std::is_same_v<Plain, OrderedExpr>) {
    io(it.expr, it.direction);
  } else if constexpr (std::is_same_v<Plain, SortKey>) {
    io(it.column, it.direction);
  } else if constexpr (std::is_same_v<Plain, AggregateCall>) {
    io(it.id, it.kind, IfSet{it.argument}, it.distinct, it.more_arguments, IfSet{it.filter},
       it.order_by, it.is_weighted);
  } else if constexpr (std::is_same_v<Plain, FrameBound>) {
    io(it.kind, it.offset);
  } else if constexpr (std::is_same_v<Plain, WindowCall>) {
    io(it.id, it.function, it.aggregate, it.arguments, it.distinct, IfSet{it.filter}, it.frame.unit,
       it.frame.start, it.frame.end, it.frame.exclusion, it.ignore_nulls);
  } else if constexpr (std::is_same_v<Plain, WindowNode>) {
    io(it.partition_by, it.order_by, it.calls, it.limit);
  } else if constexpr (std::is_same_v<Plain, ScanNode>) {
    io(it.table, it.columns, it.filters, it.dimensions, it.joined_filters, it.outputs,
       it.first_morsel, it.partition_filters);
  } else if constexpr (std::is_same_v<Plain, ValueCountsNode>) {
    io(it.rows);
  } else if constexpr (std::is_same_v<Plain, NumbersNode>) {
    io(it.column, it.start, it.count);
  } else if constexpr (std::is_same_v<Plain, SharedScanNode>) {
    io.SharedPosition(it.shared);
    io(it.columns);
  } else if constexpr (std::is_same_v<Plain, FilterNode>) {
    io(it.conjuncts);
  } else if constexpr (std::is_same_v<Plain, ProjectNode>) {
    io(it.columns);
  } else if constexpr (std::is_same_v<Plain, JoinNode>) {
    io(it.join_kind, it.keys, it.conditions, it.outputs, it.mark, IfSet{it.mark_test},
       it.key_is_test, it.plain_keys, it.range_conditions, it.is_lookup);
  } else if constexpr (std::is_same_v<Plain, AggregateNode>) {
    io(it.groups, it.aggregates, it.grouping_sets, it.set_column, it.phase, it.enough_groups);
  } else if constexpr (std::is_same_v<Plain, UnionAllNode>) {
    io(it.columns, it.sources);
  } else if constexpr (std::is_same_v<Plain, SortNode>) {
    io(it.keys, it.limit);
  } else {
    static_assert(std::is_same_v<Plain, LimitNode>);
    io(it.limit, it.offset);
  }
}

// Calls `visit.operator()<Node>()` for the node type of `kind`, if a fragment may have it.
template <typename Visitor>
void VisitPortableKind(PlanKind kind, Visitor visit) {
  [&]<typename... Nodes>() {
    ((Nodes::kKind == kind ? visit.template operator()<Nodes>() : void()), ...);
  }.template
  operator()<ScanNode, ValueCountsNode, NumbersNode, SharedScanNode, FilterNode, ProjectNode,
             JoinNode, AggregateNode, UnionAllNode, SortNode, LimitNode, WindowNode>();
}

class TreeWriter {
 public:
  TreeWriter(std::span<const uint32_t> shared, ByteWriter& out) : shared_(shared), out_(out) {}

  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (Write(fields), ...);
  }

  void SharedPosition(uint32_t position) {
    out_.Varint(absl::c_find(shared_, position) - shared_.begin());
  }

  void WriteNode(const PlanNode& node) {
    out_.Varint(static_cast<uint8_t>(node.kind));
    VisitPortableKind(node.kind, [&]<typename Node>() { Write(*node.As<Node>()); });
    out_.Fixed(node.estimated_rows);
    Write(node.inputs);
  }

 private:
  template <typename T>
  void Write(const T& value) {
    if constexpr (std::is_class_v<T>) {
      FieldsOfPlan(*this, value);
    } else {
      out_.Varint(static_cast<uint64_t>(value));
    }
  }
  template <typename T>
  void Write(const std::vector<T>& list) {
    out_.Varint(list.size());
    for (const T& item : list) Write(item);
  }
  template <typename T>
  void Write(const std::optional<T>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }
  void Write(const IfSet<const ExprPtr>& optional) {
    Write(optional.expr != nullptr);
    if (optional.expr != nullptr) Write(optional.expr);
  }
  void Write(const Value& value) { out_.WriteValue(value); }
  void Write(const ExprPtr& expr) { WriteExpr(*expr, out_); }
  void Write(const PlanPtr& node) { WriteNode(*node); }
  void Write(const std::unique_ptr<ScanNode>& scan) { Write(*scan); }

  const std::span<const uint32_t> shared_;
  ByteWriter& out_;
};

class TreeReader {
 public:
  explicit TreeReader(ByteReader& in) : in_(in) {}

  template <typename... Fields>
  void operator()(Fields&&... fields) {
    (Read(fields), ...);
  }

  void SharedPosition(uint32_t& position) { Read(position); }

  void Read(PlanPtr& node) {
    in_.Expect(++depth_ <= kMaxTreeDepth);
    VisitPortableKind(in_.Bounded(PlanKind::kWindow), [&]<typename Node>() {
      node = std::make_unique<Node>();
      Read(*node->As<Node>());
      node->estimated_rows = in_.Fixed<double>();
      Read(node->inputs);
    });
    in_.Expect(node != nullptr && HasItsInputs(*node));
    --depth_;
  }

 private:
  static bool HasItsInputs(const PlanNode& node) {
    using enum PlanKind;
    if (node.kind == kUnionAll) return !node.inputs.empty();
    if (node.kind == kJoin) return node.inputs.size() == 2;
    const bool is_leaf = node.kind == kScan || node.kind == kNumbers || node.kind == kSharedScan;
    return node.inputs.size() == (is_leaf ? 0 : 1);
  }

  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_class_v<T>) {
      FieldsOfPlan(*this, value);
    } else if constexpr (std::is_enum_v<T>) {
      value = in_.Bounded(LastOf(T{}));
    } else if constexpr (std::is_signed_v<T>) {
      value = static_cast<T>(in_.Varint());
    } else {
      value = in_.Bounded(std::numeric_limits<T>::max());
    }
  }
  template <typename T>
  void Read(std::vector<T>& list) {
    for (size_t left = in_.Count(); left > 0 && in_.ok(); --left) Read(list.emplace_back());
  }
  template <typename T>
  void Read(std::optional<T>& value) {
    if (in_.Bounded(true)) Read(value.emplace());
  }
  void Read(IfSet<ExprPtr>& optional) {
    if (in_.Bounded(true)) Read(optional.expr);
  }
  void Read(Value& value) { value = in_.ReadValue(); }
  void Read(ExprPtr& expr) { expr = ReadExpr(in_); }
  void Read(std::unique_ptr<ScanNode>& scan) {
    in_.Expect(++depth_ <= kMaxTreeDepth);
    scan = std::make_unique<ScanNode>();
    Read(*scan);
    --depth_;
  }

  ByteReader& in_;
  int depth_ = 0;
};

}  // namespace

void WriteTree(const PlanNode& root, std::span<const uint32_t> shared, ByteWriter& out) {
  TreeWriter(shared, out).WriteNode(root);
}

PlanPtr ReadTree(ByteReader& in) {
  PlanPtr root;
  TreeReader(in).Read(root);
  return root;
}

}  // namespace starbit
