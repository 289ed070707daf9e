#pragma once

#include <optional>
#include <vector>

#include "formats/arrow/import_column.h"

namespace starbit {

// A ColumnImporter for any field. Lists become JSON arrays, and structs and maps JSON objects.
class FieldImporter {
 public:
  // Both must outlive the importer.
  static StatusOr<FieldImporter> Make(const ArrowField& field, const ArrowArray& array);

  StatusOr<Vector> Import(size_t first, size_t count) const;

 private:
  FieldImporter(const ArrowField& field, const ArrowArray& array)
      : field_(&field), array_(&array) {}

  // The row of the children at which each row starts, and where the last one ends.
  StatusOr<std::vector<int64_t>> OffsetsOf(size_t first, size_t count) const;
  void AppendRow(std::span<const Vector> parts, size_t begin, size_t end, std::string& out) const;

  const ArrowField* field_;
  const ArrowArray* array_;
  std::optional<ColumnImporter> plain_;
  std::vector<FieldImporter> parts_;  // Of a map, its keys and its values.
};

}  // namespace starbit
