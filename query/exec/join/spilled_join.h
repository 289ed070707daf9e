#pragma once

#include <memory>

#include "query/exec/join/build_side.h"

namespace starbit {

// The rest of a join whose build side is on disk. It sends `probe`, which is not yet prepared, to
// disk too, and has one task for each partition. `layout` must outlive it.
OperatorPtr MakeSpilledJoin(const JoinLayout& layout, BuildSide build, OperatorPtr probe,
                            const ExecContext& context);

}  // namespace starbit
