#include "compute/vectors/arrange.h"

#include <optional>

#include "compute/vectors/dictionary.h"

namespace starbit {
namespace {

// Rows that were loaded together tend to land together, so this misses the cache less than a
// gather would.
template <typename T>
void Scatter(const T* source, RowSpan places, T* __restrict target) {
  constexpr size_t kAhead = 64;
  for (size_t i = 0; i < places.size(); ++i) {
    if (i + kAhead < places.size()) __builtin_prefetch(target + places[i + kAhead], 1);
    target[places[i]] = source[i];
  }
}

StatusOr<Vector> ArrangeFlat(Type type, std::span<const Vector> pieces, RowSpan places,
                             const Cancellation& cancellation) {
  Vector result(type, places.size());
  for (const Vector& piece : pieces) {
    STARBIT_RETURN_IF_ERROR(cancellation.Check());
    const Vector flat = piece.Flatten();
    const RowSpan own = places.first(flat.size());
    VisitRepresentation(
        type, [&]<typename T>(T) { Scatter(flat.data<T>(), own, result.mutable_data<T>()); });
    if (flat.nulls() != nullptr) Scatter(flat.nulls(), own, result.mutable_nulls());
    places = places.subspan(own.size());
  }
  if (type.representation() == Representation::kString) {
    result.Retain(std::make_shared<std::vector<Vector>>(pieces.begin(), pieces.end()));
  }
  return result;
}

}  // namespace

StatusOr<Vector> Arrange(Type type, std::span<const Vector> pieces, RowSpan places,
                         const Cancellation& cancellation) {
  // Strings are hashed while neighbouring rows still have neighbouring bytes.
  std::optional<Vector> interned;
  if (type.representation() == Representation::kString) {
    STARBIT_ASSIGN_OR_RETURN(interned, InternIfRepetitive(type, pieces, cancellation));
  }
  if (places.empty()) return interned ? *interned : Concatenate(type, pieces);
  if (!interned) return ArrangeFlat(type, pieces, places, cancellation);
  Vector result(interned->dictionary(), places.size());
  Scatter(interned->codes(), places, result.mutable_codes());
  return result;
}

}  // namespace starbit
