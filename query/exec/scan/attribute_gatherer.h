#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "joinindex/dimension_image.h"
#include "query/exec/scan/scan_input.h"

namespace starbit {

// Makes a scan's output from the fact's columns, by looking up the attributes of its dimensions in
// their images. Those that a join index can give are taken as columns of the fact instead.
// Thread-safe after Load.
class AttributeGatherer {
 public:
  // `outputs` are some of the scan's. Unless it `reads_indexes`, it looks all attributes up.
  AttributeGatherer(const ScanInput& input, const std::vector<ColumnId>& outputs,
                    bool reads_indexes = true);

  // The columns of the fact's table that Apply needs, in order.
  const std::vector<ColumnId>& fact_columns() const { return fact_columns_; }

  // Builds the images, or finds them cached.
  Status Load();

  // Turns a chunk of fact_columns() into one of the scan's outputs.
  void Apply(Chunk& chunk) const;

 private:
  // One dimension. Its attributes are appended to the columns of the chunk.
  struct Step {
    ScanInput input;
    const Dimension* dimension;
    std::vector<ColumnId> columns;  // Of the plan.
    std::vector<size_t> key_positions;

    std::shared_ptr<const DimensionKeys> keys;
    std::shared_ptr<const KeySet> matching;  // Only for a left join with a filter.
    std::optional<uint32_t> slot_of_null;    // Only for a key that NULL stands for.
    std::vector<std::shared_ptr<const DimensionAttribute>> attributes;
  };

  // Adds the steps for the dimensions of `input`, and returns which of its own columns are needed.
  std::vector<ColumnId> AddSteps(const ScanInput& input, const std::vector<ColumnId>& outputs);

  std::vector<ColumnId> fact_columns_;
  std::vector<Step> steps_;  // A dimension comes after the one that holds its foreign key.
  std::vector<size_t> output_positions_;
};

}  // namespace starbit
