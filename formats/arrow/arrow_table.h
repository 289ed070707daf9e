#pragma once

#include <memory>
#include <vector>

#include "formats/arrow/stream_reader.h"
#include "formats/external_table.h"

namespace starbit {

// Arrow batches that stay in their producer's memory. A scan converts the columns that it reads, a
// chunk at a time.
class ArrowTable final : public ExternalTable {
 public:
  // Takes over `stream`, and all its batches. Without `keeps_zones`, an instant is a TIMESTAMP in
  // UTC.
  static StatusOr<std::shared_ptr<const ArrowTable>> Take(ArrowArrayStream* stream,
                                                          bool keeps_zones,
                                                          const Cancellation& cancellation);

  const std::vector<Field>& fields() const override { return fields_; }
  const LoadOptions& options() const override { return options_; }
  double estimated_rows() const override;
  size_t source_count() const override { return batches_.size(); }
  StatusOr<std::vector<Piece>> PiecesOf(size_t batch, std::span<const size_t> positions,
                                        BoundsTest may_pass,
                                        const WorkContext& work) const override;
  Status Read(const Piece& piece, std::span<const size_t> positions,
              std::span<const ColumnSchema> columns, ReadContext& context,
              ConsumeRows consume) const override;

 private:
  explicit ArrowTable(ArrowStreamReader reader) : reader_(std::move(reader)) {}

  std::vector<Field> fields_;
  LoadOptions options_;
  ArrowStreamReader reader_;
  std::vector<Owned<ArrowArray>> batches_;
};

}  // namespace starbit
