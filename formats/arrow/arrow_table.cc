#include "formats/arrow/arrow_table.h"

#include <algorithm>
#include <utility>

#include "formats/column_names.h"

namespace starbit {
namespace {

constexpr size_t kPieceRows = size_t{1} << 18;

}  // namespace

StatusOr<std::shared_ptr<const ArrowTable>> ArrowTable::Take(ArrowArrayStream* stream,
                                                             bool keeps_zones,
                                                             const Cancellation& cancellation) {
  STARBIT_ASSIGN_OR_RETURN(ArrowStreamReader opened, ArrowStreamReader::OpenLeniently(stream));
  const std::shared_ptr<ArrowTable> table(new ArrowTable(std::move(opened)));
  ArrowStreamReader& reader = table->reader_;
  if (reader.fields().empty()) return InvalidArgument("a table needs a column");
  reader.ReadOnOneThread();
  for (std::string& name : UsableNames(NamesOfFields(reader.fields()))) {
    const size_t i = table->fields_.size();
    reader.Prefer(i, TypeId::kBlob);
    if (keeps_zones) reader.Prefer(i, TypeId::kTimestampTz);
    const Type type = reader.fields()[i].type;
    table->fields_.push_back({std::move(name), type.id == TypeId::kNull ? TypeId::kVarchar : type});
  }
  while (true) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    STARBIT_ASSIGN_OR_RETURN(Owned<ArrowArray> batch, reader.TakeBatch());
    if (batch.is_released()) return table;
    table->batches_.push_back(std::move(batch));
  }
}

double ArrowTable::estimated_rows() const {
  double rows = 0;
  for (const Owned<ArrowArray>& batch : batches_) rows += static_cast<double>((*batch).length);
  return rows;
}

StatusOr<std::vector<ArrowTable::Piece>> ArrowTable::PiecesOf(size_t batch,
                                                              std::span<const size_t> /*positions*/,
                                                              BoundsTest /*may_pass*/,
                                                              const WorkContext& /*work*/) const {
  std::vector<Piece> pieces;
  while (std::cmp_less(pieces.size() * kPieceRows, (*batches_[batch]).length))
    pieces.push_back({batch, pieces.size()});
  return pieces;
}

Status ArrowTable::Read(const Piece& piece, std::span<const size_t> positions,
                        std::span<const ColumnSchema> columns, ReadContext& context,
                        ConsumeRows consume) const {
  const ArrowArray& batch = *batches_[piece.source];
  const size_t first = *piece.group * kPieceRows;
  const auto give_types = [&](Chunk rows) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (rows.columns[i].type().id == TypeId::kNull)
        rows.columns[i] = Vector::Repeat(Value::Null(columns[i].type), rows.rows);
    }
    return consume(rows);
  };
  return reader_.ReadRange(batch, positions, first,
                           std::min<size_t>(kPieceRows, batch.length - first), context.work,
                           give_types);
}

}  // namespace starbit
