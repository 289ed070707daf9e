#pragma once

#include "query/catalog/catalog.h"

namespace starbit {

// The names of a manifest, which must outlive it.
class ManifestCatalog : public Catalog {
 public:
  explicit ManifestCatalog(const Manifest& manifest) : manifest_(&manifest) {}

  const Table* FindTable(std::string_view name, std::string_view schema_name) const final {
    return manifest_->FindTable(name, schema_name);
  }
  const Table* FindTable(TableId id) const final { return manifest_->FindTable(id); }
  const View* FindView(std::string_view name, std::string_view schema_name) const final {
    return manifest_->FindView(name, schema_name);
  }
  using Catalog::FindSequence;
  const Sequence* FindSequence(SequenceId id) const final { return manifest_->FindSequence(id); }
  std::vector<const Table*> Tables() const final { return AddressesOf(manifest_->tables); }
  std::vector<const View*> Views() const final { return AddressesOf(manifest_->views); }
  std::vector<const Sequence*> Sequences() const final { return AddressesOf(manifest_->sequences); }
  std::vector<const NamedSchema*> Schemas() const final { return AddressesOf(manifest_->schemas); }

 private:
  template <typename T>
  static std::vector<const T*> AddressesOf(const SharedList<T>& items) {
    std::vector<const T*> addresses;
    for (const T& item : items) addresses.push_back(&item);
    return addresses;
  }

  const Manifest* manifest_;
};

}  // namespace starbit
