#include "query/exec/scan/run_summarizer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include <absl/container/inlined_vector.h>

#include "compute/expr/bounds.h"
#include "compute/kernels/bitset.h"

namespace starbit {
namespace {

// With fewer selected among every 64 rows that have any, reading them one by one costs less.
constexpr size_t kLeastRowsPerWord = 6;
// Of each block, before any is used.
constexpr int kLinesPrefetched = 4;

size_t AddPosition(std::vector<size_t>& positions, size_t position) {
  const size_t found = std::ranges::find(positions, position) - positions.begin();
  if (found == positions.size()) positions.push_back(position);
  return found;
}

// `used` has a bit for each word of `selected`.
bool IsDense(const MorselBits& selected, std::span<const uint64_t> used) {
  size_t rows = 0;
  for (size_t i = 0; i < used.size(); ++i) {
    if (used[i] == 0) continue;
    const int first = std::countr_zero(used[i]);
    rows += CountBits(&selected.words[64 * i + first], std::bit_width(used[i]) - first);
  }
  return rows >= kLeastRowsPerWord * CountBits(used.data(), used.size());
}

Vector VectorOf(std::span<const int64_t> values) {
  Vector result(TypeId::kBigInt, values.size());
  std::ranges::copy(values, result.mutable_data<int64_t>());
  return result;
}

}  // namespace

std::unique_ptr<RunSummarizer> RunSummarizer::Make(std::span<const AggregateCall> calls,
                                                   std::vector<size_t> keys, FindColumn find) {
  auto summarizer = std::make_unique<RunSummarizer>();
  summarizer->keys_ = std::move(keys);
  for (const AggregateCall& call : calls) {
    if (!summarizer->AddMeasure(call, find)) return nullptr;
  }
  return summarizer;
}

bool RunSummarizer::AddMeasure(const AggregateCall& call, FindColumn find) {
  using enum AggregateKind;
  if (call.filter != nullptr || call.distinct || !call.more_arguments.empty()) return false;
  Measure& measure = measures_.emplace_back(Measure{call.kind});
  if (call.argument == nullptr) return call.kind == kCount;
  measure.argument = call.argument->type;
  const auto bounds_of = [&](ColumnId id) -> std::optional<IntRange> {
    const std::optional<Column> column = find(id);
    if (!column) return std::nullopt;
    AddPosition(measured_, column->position);
    return column->bounds;
  };
  if (call.kind == kCount || call.kind == kMin || call.kind == kMax) {
    if (call.argument->kind != ExprKind::kColumn || !bounds_of(call.argument->column)) return false;
    if (call.kind != kCount) {
      measure.bounded = AddPosition(bounded_, find(call.argument->column)->position);
    }
    return true;
  }
  if (call.kind != kSum && call.kind != kAvg) return false;
  const std::optional<Polynomial> polynomial = Polynomial::Of(*call.argument, bounds_of);
  if (!polynomial) return false;
  for (const Polynomial::Term& term : polynomial->terms) {
    measure.terms.push_back({term.coefficient});
    if (term.factors.empty()) continue;
    measure.terms.back().product = AddProduct(term.factors, find);
    if (!measure.terms.back().product) return false;
  }
  return true;
}

std::optional<size_t> RunSummarizer::AddProduct(std::span<const Polynomial::Factor> factors,
                                                FindColumn find) {
  std::vector<std::pair<Int128, Polynomial::Factor>> by_magnitude;
  for (Polynomial::Factor factor : factors) {
    const Column column = *find(factor.column);
    const IntegerBounds bounds =
        *BoundsOfArithmetic(factor.negated ? ArithmeticOp::kSubtract : ArithmeticOp::kAdd,
                            {factor.addend, factor.addend}, Widen(column.bounds));
    factor.column = static_cast<ColumnId>(column.position);
    by_magnitude.emplace_back(std::max<Int128>({-bounds.min, bounds.max, 1}), factor);
  }
  std::ranges::stable_sort(by_magnitude, {}, [](const auto& entry) { return entry.first; });
  Product product{};
  Int128 most = 1;
  for (const auto& [magnitude, factor] : by_magnitude) {
    if (most > INT32_MAX || magnitude > INT32_MAX) return std::nullopt;
    most *= magnitude;
    product.factors.push_back(factor);
  }
  if (most >> kWideProductBits != 0) return std::nullopt;
  product.width = most > INT32_MAX ? ProductWidth::kWide : ProductWidth::kInt32;
  const size_t same =
      std::ranges::find(products_, product.factors, &Product::factors) - products_.begin();
  if (same == products_.size()) products_.push_back(std::move(product));
  return same;
}

bool RunSummarizer::Suits(std::span<const ColumnReaderPtr> columns) const {
  const auto has_runs = [&](size_t key) {
    return columns[key] != nullptr && columns[key]->directory().mostly_steps;
  };
  return !columns.empty() && columns[0] != nullptr && columns[0]->directory().granule_shift >= 6 &&
         std::ranges::all_of(keys_, has_runs);
}

bool RunSummarizer::TakesGranule(std::span<const ColumnReaderPtr> columns, uint32_t granule) const {
  using enum GranuleEncoding;
  const auto has_runs = [&](size_t key) {
    const GranuleEncoding encoding = columns[key]->directory().granules[granule].encoding;
    return encoding == kConstant || encoding == kSteps;
  };
  const auto is_packed = [&](size_t measured) {
    const Granule& stored = columns[measured]->directory().granules[granule];
    return stored.nulls == 0 && stored.encoding != kSteps && stored.width <= kMostSummedWidth;
  };
  return std::ranges::all_of(keys_, has_runs) && std::ranges::all_of(measured_, is_packed);
}

StatusOr<bool> RunSummarizer::Add(std::span<const ColumnReaderPtr> columns,
                                  const MorselBits& selected, Runs& runs) const {
  std::array<uint64_t, kOutlineWordsPerMorsel> used = {};
  MarkUsedWords(selected.words.data(), selected.word_count, used.data());
  if (!IsDense(selected, used)) return false;
  const int shift = columns[0]->directory().granule_shift;
  const size_t granule_words = size_t{1} << (shift - 6);
  absl::InlinedVector<RowRuns::Run, 8> granules;  // Each begins at a word of `selected`.
  for (uint32_t word = 0; word < selected.word_count; word += granule_words) {
    if (!HasBitsIn(used.data(), word, granule_words)) continue;
    granules.push_back({(selected.first_row() + 64 * word) >> shift, word});
    if (!TakesGranule(columns, granules.back().granule)) return false;
  }

  STARBIT_RETURN_IF_ERROR(ColumnReader::Prefetch(columns, granules));
  absl::InlinedVector<const char*, 64> blocks(granules.size() * columns.size());
  const BlockCache::Guard guard(columns[0]->cache());
  for (size_t at = 0; at < granules.size(); ++at) {
    for (const auto* positions : {&keys_, &measured_}) {
      for (const size_t i : *positions) {
        const char*& block = blocks[at * columns.size() + i];
        STARBIT_RETURN_IF_ERROR(columns[i]->Fetch(guard, {&granules[at], 1}, &block));
        for (int line = 0; line < kLinesPrefetched; ++line)
          __builtin_prefetch(block + ptrdiff_t{64} * line);
      }
    }
  }
  for (size_t at = 0; at < granules.size(); ++at) {
    AddGranule(columns, granules[at].granule,
               std::span(blocks).subspan(at * columns.size(), columns.size()),
               &selected.words[granules[at].begin], runs);
  }
  return true;
}

void RunSummarizer::AddGranule(std::span<const ColumnReaderPtr> columns, uint32_t granule,
                               std::span<const char* const> blocks, const uint64_t* marks,
                               Runs& runs) const {
  const auto view_of = [&](size_t column) {
    return columns[column]->View(granule, blocks[column]);
  };
  const ColumnDirectory& directory = columns[0]->directory();
  absl::InlinedVector<const Step*, 8> steps;
  for (const size_t key : keys_) {
    if (view_of(key).is_stepped()) steps.push_back(reinterpret_cast<const Step*>(blocks[key]));
  }
  absl::InlinedVector<PositionRange, 128> ranges;
  for (uint32_t begin = 0, rows = directory.RowsIn(granule); begin < rows;) {
    uint32_t end = rows;
    for (const Step* step : steps) end = std::min(end, step->end);
    for (const Step*& step : steps) step += step->end == end ? 1 : 0;
    ranges.push_back({std::exchange(begin, end), end});
  }

  const size_t first = runs.counts.size();
  runs.counts.resize(first + ranges.size());
  ranges.resize(CountMarked(marks, ranges, &runs.counts[first]));
  const size_t end = first + ranges.size();
  runs.counts.resize(end);
  for (const PositionRange range : ranges) {
    runs.first_rows.push_back(directory.FirstRow(granule) + range.begin);
  }

  runs.products.resize(products_.size());
  for (size_t i = 0; i < products_.size(); ++i) {
    absl::InlinedVector<PackedFactor, Polynomial::kMostFactors> factors;
    for (const auto [column, addend, negated] : products_[i].factors) {
      Packed packed = view_of(column).ordinals();
      packed.base = negated ? addend - packed.base : addend + packed.base;
      factors.push_back({packed, negated});
    }
    runs.products[i].resize(end);
    SumProducts(factors, products_[i].width, marks, ranges, &runs.products[i][first]);
  }
  runs.bounds.resize(bounded_.size());
  for (size_t i = 0; i < bounded_.size(); ++i) {
    runs.bounds[i].resize(end);
    BoundPacked(view_of(bounded_[i]).ordinals(), marks, ranges, &runs.bounds[i][first]);
  }
}

Vector RunSummarizer::SumsOf(const Measure& measure, const Runs& runs) {
  Vector result(*AggregateResultType(AggregateKind::kSum, measure.argument), runs.counts.size());
  // A term may wrap, though the sum of all cannot.
  const std::span sums(result.mutable_data<UInt128>(), result.size());
  std::ranges::fill(sums, 0);
  for (const auto& [coefficient, product] : measure.terms) {
    const std::vector<int64_t>& values = product ? runs.products[*product] : runs.counts;
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += Int128{coefficient} * values[i];
  }
  return result;
}

std::vector<Vector> RunSummarizer::StatesOf(const Runs& runs) const {
  using enum AggregateKind;
  const Vector counts = VectorOf(runs.counts);
  std::vector<Vector> states;
  for (const Measure& measure : measures_) {
    if (measure.kind == kMin || measure.kind == kMax) {
      auto* out = states.emplace_back(measure.argument, counts.size()).mutable_data<int64_t>();
      for (const IntRange bounds : runs.bounds[measure.bounded]) {
        *out++ = measure.kind == kMin ? bounds.low : bounds.high;
      }
      continue;
    }
    if (measure.kind != kCount) states.push_back(SumsOf(measure, runs));
    states.push_back(counts);
    if (measure.kind != kCount && measure.argument.representation() == Representation::kInt128) {
      states.push_back(Vector::Repeat(Value::BigInt(0), counts.size()));  // How often it wrapped.
    }
  }
  return states;
}

}  // namespace starbit
