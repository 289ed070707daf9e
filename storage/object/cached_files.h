#pragma once

#include <memory>

#include "storage/file_store.h"
#include "storage/object/bucket.h"

namespace starbit {

// ObjectFiles behind the disk cache. A request takes long whatever its size, so a miss reads ahead,
// and further if it goes on where the cached pages end.
std::unique_ptr<FileStore> MakeCachedFiles(std::shared_ptr<Bucket> bucket);

}  // namespace starbit
