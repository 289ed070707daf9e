#include "query/catalog/catalog.h"

namespace starbit {

const Table* Catalog::FindTableOfIndex(std::string_view index_name) const {
  for (const Table* owner : Tables()) {
    for (const auto& [id, name] : owner->IndexNames()) {
      if (SameName(name, index_name)) return owner;
    }
  }
  return nullptr;
}

}  // namespace starbit
