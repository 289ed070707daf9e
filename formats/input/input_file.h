#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "base/cancellation.h"
#include "formats/input/byte_source.h"
#include "formats/input/objects.h"

namespace starbit {

inline constexpr std::string_view kStandardInput = "-";

// From errno, as in "cannot open sale.csv: Permission denied".
Status InputError(std::string_view action, std::string_view name);

// The size of all the files, or nullopt if one is a pipe.
std::optional<uint64_t> TotalFileBytes(const std::vector<std::string>& paths);

// A user's file, pipe or object, or standard input for the path "-". Cheap to copy. It holds no
// descriptor for an ordinary file, so there can be any number of them.
class InputFile {
 public:
  // Requires: a URL came from ExpandGlobs with these `objects`.
  static StatusOr<InputFile> Open(const std::string& path, ObjectInputs& objects,
                                  const Cancellation& cancellation);

  // By this process so far. A statement during which it has grown cannot safely run again.
  static uint64_t PipesOpened();

  // How messages refer to it.
  const std::string& name() const { return name_; }
  // Its first few bytes.
  std::string_view magic() const { return magic_; }

  // Whether it can be read more than once, and from several threads.
  bool is_stored() const { return stored_path_.has_value(); }
  // Requires: is_stored().
  const std::string& stored_path() const { return *stored_path_; }
  // Copies a pipe to a nameless temporary file, so that is_stored(). Requires: it was not read.
  Status Store(const Cancellation& cancellation);

  // Its bytes from the start, counted in `bytes_read`. Both arguments must outlive the source.
  StatusOr<ByteSourcePtr> Read(const Cancellation& cancellation, uint64_t& bytes_read) const;

 private:
  class Descriptor;
  class Source;

  Status Download(ObjectInputs& objects);
  // Stores what `read` gives, up to its first empty piece.
  Status StoreCopy(absl::FunctionRef<Status(std::string& piece)> read);

  std::string name_;
  std::string magic_;
  std::optional<std::string> stored_path_;
  std::shared_ptr<const Descriptor> descriptor_;  // Of a pipe, or of a copy.
};

}  // namespace starbit
