#pragma once

// From the names in a file to those of a table's columns.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"
#include "storage/schema.h"

namespace starbit {

inline constexpr size_t kMaxFileColumns = 10'000;
Status TooManyColumns();

// Gives each repeat of a name, in any letter case, a suffix such as `_2`.
std::vector<std::string> DistinctNames(std::vector<std::string> names);

// Likewise, after trimming the names. An empty one becomes `column3` if it is the third.
std::vector<std::string> UsableNames(std::span<const std::string> names);

// The column that `name` stands for: in any letter case, or else with spaces or hyphens for its
// underscores.
std::optional<size_t> MatchColumn(std::string_view name, const TableSchema& table);

// The name of the column that each of `names` stands for. Fails if one stands for none, or if they
// leave out one that needs a value. `subject` is what has the names, such as "the header".
StatusOr<std::vector<std::string>> MatchColumns(std::string_view subject,
                                                std::span<const std::string> names,
                                                const TableSchema& table);

std::vector<std::string> NamesOfColumns(const TableSchema& table);
std::vector<std::string> NamesOfFields(std::span<const Field> fields);

// As SQL, with commas between them.
std::string ListNames(std::span<const std::string> names);

}  // namespace starbit
