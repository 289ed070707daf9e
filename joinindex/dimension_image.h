#pragma once

// A dimension has parts and deletions like any table, which is no shape for a lookup per fact row.
// Its image maps a key to a slot, and a slot to the code of each attribute. The pieces are made on
// first use, within the statement's memory limit, and then belong to the cache.
//
// After a write they are patched from the last ones, on first use again. A patch reads only the new
// parts, and rows that are live again, as after a rollback. New keys take spare slots and new
// values take the next codes, so old and new pieces share the hash tables and the dictionaries, and
// the codes too unless an old slot's code changes or the codes must widen. Bitsets by slot are
// copied. The image starts afresh once the spare slots, a sixteenth, run out, patches have brought
// in half as many rows as the table has, or a write removes most rows.
//
// The cache keeps the image that was made last, and up to three earlier ones whose snapshots are
// still open. Whoever plans to use an image first sees that it fits: see image_size.h.

#include <memory>

#include "joinindex/dimension_attribute.h"
#include "joinindex/dimension_keys.h"

namespace starbit {

// These find a piece of the image in the cache, or make it. Threads that want pieces of one table
// wait for each other to make them.
StatusOr<std::shared_ptr<const DimensionKeys>> GetDimensionKeys(const Snapshot& snapshot,
                                                                const Table& dimension,
                                                                const WorkContext& work);

// Requires: `keys` are those of `dimension`.
StatusOr<std::shared_ptr<const DimensionAttribute>> GetDimensionAttribute(
    const Snapshot& snapshot, const Table& dimension,
    const std::shared_ptr<const DimensionKeys>& keys, ColumnId column, const WorkContext& work);

// Whether the cache has an image of some state of the table, from which a patch could start.
bool HasDimensionImage(const Snapshot& snapshot, const Table& dimension);

}  // namespace starbit
