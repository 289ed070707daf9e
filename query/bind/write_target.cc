#include "query/bind/write_target.h"

#include <type_traits>

#include "query/bind/bind_context.h"

namespace starbit {

bool WriteTarget::IsTemporary(const NameResolver& names) const {
  if (kind == Kind::kNew) return names.SchemaForNew(name) == kTemporarySchema;
  if (kind == Kind::kIndex) {
    const Table* owner = names.FindTableOfIndex(name);
    return owner != nullptr && owner->schema.is_temporary();
  }
  if (kind == Kind::kSequence) {
    const Sequence* sequence = names.FindSequence(name);
    return sequence != nullptr && sequence->schema_name == kTemporarySchema;
  }
  const std::optional<TablePlace> place = names.PlaceOf(name);
  return place && place->schema_name == kTemporarySchema;
}

std::optional<WriteTarget> TargetOf(const ast::Statement& statement) {
  using enum WriteTarget::Kind;
  const auto target_of = []<typename Syntax>(const Syntax& own) -> std::optional<WriteTarget> {
    constexpr bool kCreates =
        std::is_same_v<Syntax, ast::CreateTable> || std::is_same_v<Syntax, ast::CreateView>;
    if constexpr (std::is_same_v<Syntax, ast::Comment>) {
      if (own.is_on_schema) return std::nullopt;
    }
    if constexpr (requires { own.table; }) {
      return {{kCreates ? kNew : kTableOrView, NameOf(own.table)}};
    } else if constexpr (requires { own.view; }) {
      return {{kCreates ? kNew : kTableOrView, NameOf(own.view)}};
    } else if constexpr (requires { own.target; }) {
      return {{kTableOrView, NameOf(own.target.table)}};
    } else if constexpr (requires { own.index; }) {
      return {{kIndex, NameOf(own.index)}};
    } else if constexpr (std::is_same_v<Syntax, ast::AlterSequence> ||
                         std::is_same_v<Syntax, ast::DropSequence>) {
      return {{kSequence, NameOf(own.sequence)}};
    } else {
      return std::nullopt;
    }
  };
  return std::visit(target_of, statement);
}

}  // namespace starbit
