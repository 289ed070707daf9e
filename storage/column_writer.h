#pragma once

#include <vector>

#include "base/vector.h"
#include "base/work_context.h"
#include "storage/column_directory.h"
#include "storage/section.h"

namespace starbit {

// The rows of a granule whose values each take `value_bytes`: `most`, halved until it is no larger
// than a chunk should be. Requires: `most` is a power of two.
uint32_t GranuleRowsFor(size_t value_bytes, uint32_t most);

// Encodes `values` as their data suggests. Appends the blocks to `section`, and the column's
// directory to its root. Requires: `granule_rows` is a power of two up to kMaxGranuleRows.
Status WriteColumn(const Vector& values, uint32_t granule_rows, Codec codec, SectionData& section,
                   const WorkContext& work);

// Likewise for a column that is not at hand as a whole. It holds less than a granule of it, and the
// column gets no dictionary and no sketch. The blocks of several may mingle in one section.
class ColumnWriter {
 public:
  ColumnWriter(Type type, uint32_t granule_rows, SectionData& section, const WorkContext& work);

  Status Append(const Vector& values);
  Status Finish();

 private:
  friend Status WriteColumn(const Vector& values, uint32_t granule_rows, Codec codec,
                            SectionData& section, const WorkContext& work);

  // These take whole granules, but for the column's last.
  Status WriteGranules(const Vector& values);
  Status WriteOrdinals(const Vector& ordinals);
  template <typename T>
  Status WriteBytes(const Vector& values);

  Codec CodecOr(Codec::Kind usual) const;
  void WriteDirectory();

  SectionData& section_;
  const WorkContext& work_;
  Codec codec_;
  ColumnDirectory column_;
  std::vector<Vector> pending_;
  size_t pending_rows_ = 0;
  std::vector<Value> lows_;
  std::vector<Value> highs_;
};

}  // namespace starbit
