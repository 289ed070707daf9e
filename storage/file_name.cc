#include "storage/file_name.h"

#include <sys/random.h>

#include <array>
#include <charconv>

#include "base/status.h"

namespace starbit {
namespace {

constexpr auto kExtensions = std::to_array<std::string_view>(
    {"part", "index", "deleted", "log", "batches", "manifest", "temporary"});

}  // namespace

FileName FileName::New(FileKind kind, uint64_t creator) { return {kind, creator, NewRandomId()}; }

std::optional<FileName> FileName::Parse(std::string_view name) {
  FileName parsed;
  const char* const end = name.data() + name.size();
  const char* dash = std::from_chars(name.data(), end, parsed.creator).ptr;
  if (dash == end) return std::nullopt;
  std::from_chars(dash + 1, end, parsed.id, 16);
  for (size_t kind = 0; kind < kExtensions.size(); ++kind) {
    parsed.kind = static_cast<FileKind>(kind);
    if (name.ends_with(kExtensions[kind]) && parsed.ToString() == name) return parsed;
  }
  return std::nullopt;
}

std::string FileName::ToString() const {
  return StrCat(creator, "-", absl::Hex(id, absl::kZeroPad16), ".",
                kExtensions[static_cast<size_t>(kind)]);
}

uint64_t NewRandomId() {
  // From the kernel each time: a generator's state would be copied by a fork.
  uint64_t id = 0;
  while (id == 0) STARBIT_ASSERT(getentropy(&id, sizeof(id)) == 0);
  return id;
}

}  // namespace starbit
