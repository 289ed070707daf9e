#pragma once

#include <cstdint>
#include <span>

#include "base/cancellation.h"
#include "base/vector.h"

namespace starbit {

// The rows of all `pieces` as one vector, in which the i-th of them is row places[i]. With no
// `places` they keep their order. Strings that repeat get a dictionary, and the rest is flat.
StatusOr<Vector> Arrange(Type type, std::span<const Vector> pieces, RowSpan places,
                         const Cancellation& cancellation);

}  // namespace starbit
