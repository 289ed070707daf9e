#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "storage/object/object_client.h"

namespace starbit {

class Bucket;

// The users' files in an object store that one statement reads. They share their keys and their
// listing, and small ones are fetched several at a time.
class ObjectInputs {
 public:
  // The URLs of the objects that `url` stands for, by the rules of ExpandGlobs.
  StatusOr<std::vector<std::string>> Expand(const std::string& url);

  // Moves on to an object. Requires: Expand gave it after the one that was opened last.
  void Open(const std::string& url);
  // Its next bytes, or none at its end. An error if it has changed since it was listed.
  StatusOr<std::string> Next();

 private:
  struct Input {
    std::string url;
    std::shared_ptr<Bucket> bucket;
    ObjectInfo object;
    uint64_t requested_bytes = 0;
    std::string unread = {};
  };

  // Gets more of the open object, and if that is the rest of it, of those that follow.
  Status Fetch();

  std::map<std::string, std::shared_ptr<Bucket>> buckets_;
  std::vector<Input> inputs_;
  size_t opened_ = 0;  // One past the open object.
};

}  // namespace starbit
