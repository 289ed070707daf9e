#pragma once

// A statement changes either the database or the connection's temporary tables. Which one must be
// known before it is bound, since only the first needs the writer lock.

#include <optional>

#include "query/catalog/name_resolver.h"
#include "query/sql/statement.h"

namespace starbit {

struct WriteTarget {
  enum class Kind : uint8_t { kNew, kTableOrView, kIndex, kSequence };

  bool IsTemporary(const NameResolver& names) const;

  Kind kind;
  ObjectName name;
};

// Unset if the statement can change nothing temporary. It views the statement.
std::optional<WriteTarget> TargetOf(const ast::Statement& statement);

}  // namespace starbit
