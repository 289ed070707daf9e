// A fragment holds its commit, its settings, its step, the types of the plan's columns, the shared
// plans that it reads, each after those that it reads itself, and its own tree.

#include "query/split/fragment.h"

#include "query/catalog/snapshot_catalog.h"
#include "query/plan/check_tree.h"
#include "query/plan/plan_tree.h"
#include "query/plan/shared_plans.h"
#include "query/split/envelope.h"
#include "query/split/tree_bytes.h"

namespace starbit {
namespace {

// Two copies of a directory can reach the same version by different commits.
uint64_t DigestOfContents(const Manifest& manifest) {
  uint64_t digest = 0;
  for (const Table& table : manifest.tables) digest += table.content_id;
  return digest;
}

void WriteCommit(const Manifest& manifest, ByteWriter& out) {
  out.Fixed(manifest.database_id);
  out.Varint(manifest.version);
  out.Fixed(DigestOfContents(manifest));
}

Status CheckCommit(ByteReader& in, const Manifest& manifest) {
  const auto database = in.Fixed<uint64_t>();
  const Version version = in.Varint();
  const auto digest = in.Fixed<uint64_t>();
  if (database == manifest.database_id && version != manifest.version) {
    return FailedPrecondition("the fragment is for version ", version, ", not ", manifest.version);
  }
  if (database == manifest.database_id && digest == DigestOfContents(manifest)) return OkStatus();
  return FailedPrecondition("the fragment is for another database");
}

void WriteSettings(const Settings& settings, ByteWriter& out) {
  out.Varint(settings.memory_limit_bytes);
  out.Varint(static_cast<uint8_t>(settings.join_strategy));
  out.Varint(settings.optimizer);
  out.Varint(settings.use_primary_index);
  out.Varint(settings.use_bitmap_indexes);
}

Settings ReadSettings(ByteReader& in) {
  return {.memory_limit_bytes = in.Varint(),
          .join_strategy = in.Bounded(JoinStrategy::kNestedLoop),
          .optimizer = in.Bounded(true),
          .use_primary_index = in.Bounded(true),
          .use_bitmap_indexes = in.Bounded(true)};
}

void WritePlanStep(const PlanStep& step, ByteWriter& out) {
  out.Varint(static_cast<uint8_t>(step.kind));
  out.Varint(step.number);
  out.Varint(step.morsels.begin);
  out.Varint(step.morsels.end);
  out.Varint(step.gives_partial_groups);
  out.Varint(step.pieces);
}

PlanStep ReadPlanStep(ByteReader& in) {
  return {.kind = in.Bounded(StepKind::kPartitions),
          .number = in.Varint(),
          .morsels = {in.Varint(), in.Varint()},
          .gives_partial_groups = in.Bounded(true),
          .pieces = in.Bounded(kMostPartitions)};
}

void ChoosePartition(PlanPtr& root, size_t partition) {
  ForEachNode(root, [&](const PlanPtr& node) {
    auto* scan = node->As<ScanNode>();
    if (scan != nullptr && partition < scan->partition_filters.size())
      AppendConjuncts(scan->partition_filters[partition], scan->filters);
  });
}

// The keys of a step's pieces must be sound where a projection of them would be.
bool AreSoundKeys(PlanPtr& root, const PlanStep& step, Plan& plan, const Catalog& catalog) {
  if (step.keys.empty()) return step.pieces == 0;
  std::vector<NamedExpr> keys;
  for (const ExprPtr& key : step.keys) keys.push_back({plan.AddColumn("", key->type), key});
  const PlanPtr projection = MakeProject(std::move(root), std::move(keys));
  const bool are_sound =
      FindUnsoundNode(*projection, TreeStage::kRunnable, plan, catalog) == nullptr;
  root = std::move(projection->inputs[0]);
  return are_sound;
}

PlanPtr ReadColumnsOfStep(ByteReader& in, const Plan& plan) {
  auto node = std::make_unique<ValuesNode>();
  node->columns.resize(in.Count());
  for (ColumnId& column : node->columns) {
    column = in.Bounded(kRowLocatorColumn);
    in.Expect(column < plan.columns.size());
  }
  return node;
}

}  // namespace

std::string EncodeFragment(const SharedPlan& shared, const Plan& plan, uint64_t query,
                           const Settings& settings, const Manifest& manifest) {
  ByteWriter out = StartEnvelope(EnvelopeKind::kFragment);
  WriteCommit(manifest, out);
  out.Fixed(query);
  WriteSettings(settings, out);
  WritePlanStep(*shared.step, out);
  out.Varint(plan.columns.size());
  for (const Field& column : plan.columns) out.WriteType(column.type);

  const std::vector<uint32_t> needed = SharedPlansOfStep(*shared.root, plan);
  out.Varint(needed.size());
  for (const uint32_t position : needed) {
    const SharedPlan& input = plan.shared[position];
    out.Varint(input.step.has_value());
    if (!input.step) {
      WriteTree(*input.root, needed, out);
      continue;
    }
    WritePlanStep(*input.step, out);
    const std::vector<ColumnId> columns = input.root->Outputs();
    out.Varint(columns.size());
    for (const ColumnId column : columns) out.Varint(column);
  }
  WriteTree(*shared.root, needed, out);
  out.Varint(shared.step->keys.size());
  for (const ExprPtr& key : shared.step->keys) WriteExpr(*key, out);
  return SealEnvelope(std::move(out));
}

StatusOr<DecodedFragment> DecodeFragment(std::string_view bytes, const Snapshot& snapshot,
                                         size_t partition) {
  STARBIT_ASSIGN_OR_RETURN(const auto body, OpenEnvelope(EnvelopeKind::kFragment, bytes));
  ByteReader in(body);
  STARBIT_RETURN_IF_ERROR(CheckCommit(in, snapshot.manifest()));
  DecodedFragment fragment{.query = in.Fixed<uint64_t>()};
  fragment.settings = ReadSettings(in);
  fragment.step = ReadPlanStep(in);
  Plan& plan = fragment.plan;
  for (size_t left = in.Count(); left > 0; --left) plan.AddColumn("", in.ReadType());

  // A tree is checked before its shared plan is added, so none can read itself.
  const auto read_tree = [&](bool gives_partial_groups) {
    PlanPtr root = ReadTree(in);
    if (in.ok()) ChoosePartition(root, partition);
    const TreeStage stage = gives_partial_groups ? TreeStage::kPartialGroups : TreeStage::kRunnable;
    in.Expect(in.ok() && FindUnsoundNode(*root, stage, plan, SnapshotCatalog(snapshot)) == nullptr);
    return root;
  };
  for (size_t left = in.Count(); left > 0 && in.ok(); --left) {
    SharedPlan input;
    if (in.Bounded(true)) input.step = ReadPlanStep(in);
    input.root = input.step ? ReadColumnsOfStep(in, plan) : read_tree(false);
    plan.shared.push_back(std::move(input));
  }
  plan.root = read_tree(fragment.step.gives_partial_groups);
  for (size_t left = in.Count(); left > 0 && in.ok(); --left)
    fragment.step.keys.push_back(ReadExpr(in));
  in.Expect(in.ok() && AreSoundKeys(plan.root, fragment.step, plan, SnapshotCatalog(snapshot)));
  in.Expect(in.rest().empty() && fragment.step.kind != StepKind::kCoordinator);
  if (!in.ok()) return Malformed(EnvelopeKind::kFragment, "it holds no plan that could run");
  if (fragment.step.kind == StepKind::kPartitions && partition >= fragment.step.morsels.end)
    return InvalidArgument("the step has no partition ", partition);
  return fragment;
}

}  // namespace starbit
