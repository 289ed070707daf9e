#include "compute/aggregate/aggregation.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace starbit {

Aggregation::Aggregation(AggregationSpec spec, const WorkContext& work)
    : spec_(std::move(spec)), work_(work), plain_(spec_, work) {}

template <typename AddRows>
Status Aggregation::Route(size_t worker, const Chunk& rows, AddRows add) {
  std::call_once(packing_chosen_, [&] {
    packer_ = KeyPacker::For(std::span(rows.columns).first(spec_.keys.size()), work_);
    if (packer_ == nullptr) return;
    packed_ = std::make_unique<HashAggregation>(AggregationSpec{packer_->types(), spec_.aggregates},
                                                work_);
  });
  if (packer_ == nullptr) return add(plain_, rows, {});
  std::vector<uint8_t> misfits;
  const Chunk packed = packer_->Pack(worker, rows, misfits);
  if (misfits.empty()) return add(*packed_, packed, {});
  std::vector<uint32_t> fitting;
  std::vector<uint32_t> others;
  for (uint32_t row = 0; row < rows.rows; ++row)
    (misfits[row] != 0 ? others : fitting).push_back(row);
  if (fitting.empty()) return add(plain_, rows, {});
  STARBIT_RETURN_IF_ERROR(add(*packed_, packed.Take(fitting), fitting));
  return add(plain_, rows.Take(others), others);
}

Status Aggregation::Add(size_t worker, const Chunk& keys, std::span<const AggregateInput> inputs) {
  return Route(worker, keys, [&](HashAggregation& target, const Chunk& rows, RowSpan taken) {
    if (taken.empty()) return target.Add(worker, rows, inputs);
    std::deque<Vector> columns;
    const auto take = [&](const Vector* input) {
      const bool has_values = input != nullptr && input->size() > 0;
      return has_values ? &columns.emplace_back(input->Take(taken)) : input;
    };
    std::vector<AggregateInput> taken_inputs;
    for (const auto [first, second] : inputs) taken_inputs.push_back({take(first), take(second)});
    return target.Add(worker, rows, taken_inputs);
  });
}

Status Aggregation::Merge(size_t worker, const Chunk& partial) {
  for (size_t first = 0; first < partial.rows; first += kChunkRows) {
    STARBIT_RETURN_IF_ERROR(work_.cancellation.Check());
    STARBIT_RETURN_IF_ERROR(Route(worker,
                                  partial.Slice(first, std::min(kChunkRows, partial.rows - first)),
                                  [&](HashAggregation& target, const Chunk& rows,
                                      RowSpan /*taken*/) { return target.Merge(worker, rows); }));
  }
  return OkStatus();
}

bool Aggregation::CanMerge(const Chunk& partial) {
  std::call_once(no_groups_made_, [&] { no_groups_ = GroupTable(spec_).Export(); });
  return std::ranges::equal(partial.columns, no_groups_.columns, {}, &Vector::type, &Vector::type);
}

StatusOr<size_t> Aggregation::Finish() {
  STARBIT_ASSIGN_OR_RETURN(plain_pieces_, plain_.Finish());
  if (packed_ == nullptr) return plain_pieces_;
  STARBIT_ASSIGN_OR_RETURN(const size_t packed_pieces, packed_->Finish());
  return plain_pieces_ + packed_pieces;
}

Status Aggregation::EmitPiece(size_t piece, EmitChunk emit) {
  if (piece < plain_pieces_) return plain_.EmitPiece(piece, emit);
  return packed_->EmitPiece(piece - plain_pieces_,
                            [&](const Chunk& groups) { return emit(packer_->Unpack(groups)); });
}

Status Aggregation::EmitAll(std::optional<EmitChunk> results, std::optional<EmitPartial> partials) {
  for (HashAggregation* source : {packed_.get(), &plain_}) {
    if (source == nullptr) continue;
    const auto unpack = [&](const Chunk& rows) {
      return source == &plain_ ? rows : packer_->Unpack(rows);
    };
    STARBIT_RETURN_IF_ERROR(source->FinishAndVisit([&](const GroupTable& table, size_t worker) {
      if (partials.has_value())
        STARBIT_RETURN_IF_ERROR((*partials)(unpack(table.Export()), worker));
      if (!results.has_value()) return OkStatus();
      return EmitGroups(table, 0, table.size(), work_,
                        [&](const Chunk& groups) { return (*results)(unpack(groups)); });
    }));
  }
  return OkStatus();
}

}  // namespace starbit
