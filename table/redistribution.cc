#include "table/redistribution.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <utility>

#include "compute/sort/sort.h"
#include "table/row_order.h"

namespace starbit {
namespace {

// So many parts must share a key. A row is then rewritten once each time the table grows so much.
constexpr size_t kLeastRoutineDepth = 8;
constexpr double kLeastFullnessAtBoundary = 0.7;

// The keys of a part's first row that has not moved, and of its last.
struct KeyRange {
  size_t bytes() const {
    return Chunk{keys, keys[0].size()}.bytes() + sizeof(float) * row_bytes.size();
  }
  size_t last() const { return keys[0].size() - 1; }

  std::vector<Vector> keys;
  std::vector<float> row_bytes;  // In each granule, as long texts may follow the keys.
};

StatusOr<std::vector<float>> RowBytesByGranule(const Snapshot& snapshot, const Table& table,
                                               const Part& part) {
  std::vector<float> bytes((part.rows - 1) / part.granule_rows + 1);
  double in_blocks = 0;
  for (const ColumnSchema& column : table.schema.columns) {
    if (!column.type.is_string()) continue;
    STARBIT_ASSIGN_OR_RETURN(const ColumnReaderPtr reader,
                             snapshot.OpenColumn(table, part, column.id));
    const ColumnDirectory& directory = reader->directory();
    for (uint32_t granule = 0; !directory.ordinals && granule < bytes.size(); ++granule) {
      in_blocks += directory.blocks[granule].raw_bytes;
      bytes[granule] += static_cast<float>(directory.blocks[granule].raw_bytes) /
                        static_cast<float>(directory.RowsIn(granule));
    }
  }
  const auto others = static_cast<float>(
      std::max(0.0, static_cast<double>(part.memory_bytes) - in_blocks) / part.rows);
  for (float& own : bytes) own += others;
  return bytes;
}

struct Input {
  // How much of the largest part some of its rows would take, if they were live.
  double Fullness(RowSlice slice, PartLimits limits) const {
    double bytes = 0;
    for (uint32_t row = slice.begin; row < slice.end;) {
      const uint32_t granule = row / part->granule_rows;
      const uint32_t end = std::min(slice.end, (granule + 1) * part->granule_rows);
      bytes += static_cast<double>(range->row_bytes[granule]) * (end - std::exchange(row, end));
    }
    return std::max(static_cast<double>(slice.size()) / limits.rows,
                    bytes / static_cast<double>(limits.bytes));
  }

  bool BeginsBefore(const Input& other) const {
    return CompareRows(range->keys, 0, other.range->keys, 0) < 0;
  }
  bool BeginsBeforeEndOf(const Input& other) const {
    return CompareRows(range->keys, 0, other.range->keys, other.range->last()) < 0;
  }
  bool EndsBefore(const Input& other) const {
    return CompareRows(range->keys, range->last(), other.range->keys, other.range->last()) < 0;
  }

  size_t position;
  const Part* part;
  std::shared_ptr<const KeyRange> range;
};
using Inputs = std::span<const Input>;

// The first of `inputs`, which ascend by their first keys, with all that a chain of overlaps joins.
Inputs FirstCluster(Inputs inputs) {
  size_t count = 1;
  for (const Input* last = inputs.data();
       count < inputs.size() && inputs[count].BeginsBeforeEndOf(*last); ++count) {
    if (last->EndsBefore(inputs[count])) last = &inputs[count];
  }
  return inputs.first(count);
}

bool OverlapsDeeply(Inputs inputs) {
  std::vector<const Input*> open;
  for (const Input& input : inputs) {
    std::erase_if(open, [&](const Input* other) { return !input.BeginsBeforeEndOf(*other); });
    open.push_back(&input);
    if (open.size() >= kLeastRoutineDepth) return true;
  }
  return false;
}

// Finds where to cut overlapping parts so that the rows before the cuts about fill one. It samples
// the keys of each at growing distances, walks through the samples in order until the rows up to
// each part's next one would be too many, and then searches between two samples of each part.
class Cutter {
 public:
  Cutter(const Snapshot& snapshot, const Table& table, Inputs inputs, PartLimits limits,
         const WorkContext& work)
      : snapshot_(snapshot),
        table_(table),
        inputs_(inputs),
        limits_(limits),
        work_(work),
        sampled_(inputs.size()) {}

  StatusOr<std::vector<uint32_t>> Cut() {
    STARBIT_RETURN_IF_ERROR(
        work_.ParallelFor(inputs_.size(), [&](size_t i, size_t) { return TakeSamples(i); }));
    for (size_t i = 0; i < inputs_.size(); ++i) {
      for (size_t j = 0; j + 1 < sampled_[i].rows.size(); ++j) samples_.push_back({i, j});
    }
    const size_t all_keys = sampled_[0].keys.size();
    std::ranges::stable_sort(samples_,
                             [&](Sample a, Sample b) { return Compare(a, b, all_keys) < 0; });

    const std::vector<double> fullness = FullnessBeforeEachSample();
    size_t count = std::max<size_t>(
        1, std::ranges::upper_bound(fullness, PartLimits::kFull) - fullness.begin() - 1);
    if (count == samples_.size()) return CutBefore(count, 0);
    for (size_t keys = 1; keys <= all_keys; ++keys) {
      const size_t first = FirstRowWhere(
          0, count, [&](size_t i) { return Compare(samples_[i], samples_[count], keys) == 0; });
      if (fullness[first] >= kLeastFullnessAtBoundary) return CutBefore(first, keys);
    }
    return CutBefore(count, all_keys);
  }

 private:
  struct Sampled {
    std::vector<uint32_t> rows;  // And the row at which sampling stopped.
    std::vector<Vector> keys;
  };
  struct Sample {
    size_t input;
    size_t number;
  };

  Status TakeSamples(size_t input) {
    const Part& part = *inputs_[input].part;
    const auto rows_that_fit = [&](float row_bytes) {
      return std::min<double>(limits_.rows, static_cast<double>(limits_.bytes) / row_bytes);
    };
    const auto [lightest, heaviest] = std::ranges::minmax(inputs_[input].range->row_bytes);
    const double most_rows = rows_that_fit(lightest);
    const auto least_step =
        static_cast<uint32_t>(rows_that_fit(heaviest) / 16 / static_cast<double>(inputs_.size()));
    std::vector<uint32_t>& rows = sampled_[input].rows;
    uint32_t offset = 0;
    for (; offset <= most_rows && part.moved_rows + offset < part.rows;
         offset += std::max({1U, least_step, offset / 8})) {
      rows.push_back(part.moved_rows + offset);
    }
    STARBIT_ASSIGN_OR_RETURN(sampled_[input].keys,
                             KeysOfRows(snapshot_, table_, part, rows, work_));
    rows.push_back(std::min(part.rows, part.moved_rows + offset));
    return OkStatus();
  }

  int Compare(Sample a, Sample b, size_t keys) const {
    return CompareRows(std::span(sampled_[a.input].keys).first(keys), a.number,
                       sampled_[b.input].keys, b.number);
  }

  // At most. It has one more entry, for all of them.
  std::vector<double> FullnessBeforeEachSample() const {
    std::vector<double> fullness = {0};
    std::vector<size_t> passed(inputs_.size());
    for (const Sample sample : samples_) {
      const uint32_t* row = &sampled_[sample.input].rows[passed[sample.input]++];
      fullness.push_back(fullness.back() +
                         inputs_[sample.input].Fullness({row[0], row[1]}, limits_));
    }
    return fullness;
  }

  // Takes the rows that come before a sample by so many `keys`. Of those that tie, it takes some
  // only if an earlier sample ties too.
  StatusOr<std::vector<uint32_t>> CutBefore(size_t position, size_t keys) const {
    std::vector<size_t> passed(inputs_.size());
    for (const Sample sample : std::span(samples_).first(position)) ++passed[sample.input];
    std::vector<uint32_t> ends(inputs_.size());
    STARBIT_RETURN_IF_ERROR(work_.ParallelFor(ends.size(), [&](size_t i, size_t) {
      ends[i] = sampled_[i].rows[passed[i]];
      if (passed[i] == 0 || position == samples_.size()) return OkStatus();
      const Sample bound = samples_[position];
      const int least_order = Compare(samples_[position - 1], bound, keys) == 0 ? 1 : 0;
      Status status;
      ends[i] = FirstRowWhere(sampled_[i].rows[passed[i] - 1] + 1, ends[i], [&](uint32_t row) {
        const auto found = KeysOfRows(snapshot_, table_, *inputs_[i].part, {&row, 1}, work_);
        status.Update(found.status());
        return !found.ok() || CompareRows(std::span(*found).first(keys), 0,
                                          sampled_[bound.input].keys, bound.number) >= least_order;
      });
      return status;
    }));
    return ends;
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const Inputs inputs_;
  const PartLimits limits_;
  const WorkContext& work_;
  std::vector<Sampled> sampled_;
  std::vector<Sample> samples_;
};

class Picker {
 public:
  Picker(const Snapshot& snapshot, const Table& table, PartLimits limits, const WorkContext& work)
      : snapshot_(snapshot), table_(table), limits_(limits), work_(work) {}

  StatusOr<std::optional<Chore>> PickThorough(std::span<const size_t> parts,
                                              StandingOf standing) const {
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Input> inputs, ByFirstKey(parts));
    // A dimension that changes meanwhile can make those overlap again.
    std::vector<Input> open = inputs;
    std::erase_if(open, [&](const Input& input) {
      return standing(*input.part) == Standing::kRedistributed;
    });
    for (Inputs rest = open; !rest.empty();) {
      const Inputs cluster = FirstCluster(rest);
      if (cluster.size() > 1 && !Fit(cluster)) return Step(cluster);
      rest = rest.subspan(cluster.size());
    }
    for (Inputs rest = inputs; !rest.empty();) {
      Inputs taken = FirstCluster(rest);
      while (taken.size() < std::min(rest.size(), PartLimits::kMaxInputs)) {
        const Inputs more =
            rest.first(taken.size() + FirstCluster(rest.subspan(taken.size())).size());
        if (!Fit(more)) break;
        taken = more;
      }
      if (taken.size() > 1 && Fit(taken)) return Step(taken);
      rest = rest.subspan(taken.size());
    }
    return std::nullopt;
  }

  // `parts` are of one level.
  StatusOr<std::optional<Chore>> PickRoutine(std::span<const size_t> parts, bool may_begin) const {
    const bool has_begun =
        std::ranges::any_of(parts, [&](size_t i) { return table_.parts[i].moved_rows > 0; });
    if (!has_begun && (!may_begin || parts.size() < kLeastRoutineDepth)) return std::nullopt;
    STARBIT_ASSIGN_OR_RETURN(const std::vector<Input> inputs, ByFirstKey(parts));
    if (has_begun) {
      // A new part with lower keys waits for the next pass.
      const auto first = std::ranges::find_if(
          inputs, [](const Input& input) { return input.part->moved_rows > 0; });
      return Step(FirstCluster({first, inputs.end()}));
    }
    for (Inputs rest = inputs; !rest.empty();) {
      const Inputs cluster = FirstCluster(rest);
      if (OverlapsDeeply(cluster)) return Step(cluster);
      rest = rest.subspan(cluster.size());
    }
    return std::nullopt;
  }

 private:
  StatusOr<std::vector<Input>> ByFirstKey(std::span<const size_t> parts) const {
    std::vector<Input> inputs;
    for (const size_t position : parts) {
      STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
      const Part& part = table_.parts[position];
      const auto read = [&]() -> StatusOr<KeyRange> {
        const std::array rows = {part.moved_rows, part.rows - 1};
        STARBIT_ASSIGN_OR_RETURN(
            auto keys, KeysOfRows(snapshot_, table_, part,
                                  RowSpan(rows).first(rows[0] == rows[1] ? 1 : 2), work_));
        STARBIT_ASSIGN_OR_RETURN(auto row_bytes, RowBytesByGranule(snapshot_, table_, part));
        return KeyRange{std::move(keys), std::move(row_bytes)};
      };
      STARBIT_ASSIGN_OR_RETURN(auto range, snapshot_.directory().objects.Get<KeyRange>(
                                               {part.file.name.id}, part.moved_rows, read));
      inputs.push_back({position, &part, std::move(range)});
    }
    std::ranges::stable_sort(inputs, [](const Input& a, const Input& b) {
      return a.BeginsBefore(b) || (!b.BeginsBefore(a) && a.EndsBefore(b));
    });
    return inputs;
  }

  bool Fit(Inputs inputs) const {
    double fullness = 0;
    for (const Input& input : inputs) {
      const RowSlice rest = {input.part->moved_rows, input.part->rows};
      fullness += input.Fullness(rest, limits_) * input.part->live_rows() / rest.size();
    }
    return fullness <= PartLimits::kFull;
  }

  StatusOr<std::optional<Chore>> Step(Inputs taken) const {
    std::vector<Input> inputs(taken.begin(), taken.end());
    std::ranges::sort(inputs, {}, &Input::position);
    Chore chore{{}, {}, /*redistributes=*/!Fit(inputs)};
    if (chore.redistributes) {
      STARBIT_ASSIGN_OR_RETURN(chore.ends, Cutter(snapshot_, table_, inputs, limits_, work_).Cut());
    }
    for (const Input& input : inputs) {
      chore.parts.push_back(input.position);
      chore.redistributes |= input.part->moved_rows > 0;
    }
    return chore;
  }

  const Snapshot& snapshot_;
  const Table& table_;
  const PartLimits limits_;
  const WorkContext& work_;
};

}  // namespace

StatusOr<std::optional<Chore>> PickRedistribution(const Snapshot& snapshot, const Table& table,
                                                  std::span<const size_t> parts, PartLimits limits,
                                                  Effort effort, const WorkContext& work,
                                                  StandingOf standing) {
  const Picker picker(snapshot, table, limits, work);
  if (effort == Effort::kThorough) {
    return parts.size() > 1 ? picker.PickThorough(parts, standing) : std::nullopt;
  }
  std::map<uint32_t, std::vector<size_t>> by_level;
  for (const size_t position : parts) by_level[table.parts[position].level].push_back(position);
  for (const bool may_begin : {false, effort == Effort::kPatient}) {
    for (const auto& [level, same] : by_level) {
      STARBIT_ASSIGN_OR_RETURN(auto chore, picker.PickRoutine(same, may_begin));
      if (chore) return chore;
    }
  }
  return std::nullopt;
}

}  // namespace starbit
