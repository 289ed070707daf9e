#pragma once

#include <cstddef>
#include <memory>

#include "base/status.h"
#include "base/vector.h"
#include "formats/arrow/arrow_type.h"

namespace starbit {

inline constexpr std::string_view kHasNanoseconds = "has nanoseconds; round it to microseconds";

Status MalformedArray(std::string_view problem);

// Copies the rows of one Arrow array into vectors, a range at a time. The vectors hold nothing of
// the array. Values outside their SQL type, invalid UTF-8 and stray indices are errors.
class ColumnImporter {
 public:
  // `array` must outlive the importer.
  static StatusOr<ColumnImporter> Make(const ArrowType& type, const ArrowArray& array);

  // Dictionary-encoded strings give a dictionary vector. Thread-safe.
  StatusOr<Vector> Import(size_t first, size_t count) const;

 private:
  ColumnImporter(const ArrowType& type, const ArrowArray& array) : type_(type), array_(&array) {}

  ArrowType type_;
  const ArrowArray* array_;
  std::shared_ptr<const Vector> dictionary_;  // With a NULL added at the end.
};

}  // namespace starbit
