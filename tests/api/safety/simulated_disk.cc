#include "tests/api/safety/simulated_disk.h"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <utility>

namespace starbit {
namespace {

std::string ParentOf(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

}  // namespace

class SimulatedDisk::File final : public ReadableFile, public WritableFile, public PatchableFile {
 public:
  File(SimulatedDisk& disk, std::string path, size_t inode)
      : disk_(disk), path_(std::move(path)), inode_(inode) {}

  StatusOr<uint64_t> Size() override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    return inode().bytes.size();
  }

  Status ReadAt(std::span<const ReadRequest> requests) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    for (const auto& [offset, target] : requests) {
      if (offset + target.size() > inode().bytes.size()) return DataLoss(path_, " ends early");
      inode().bytes.copy(target.data(), target.size(), offset);
    }
    return OkStatus();
  }

  StatusOr<size_t> Read(std::span<char> target) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    const size_t count = inode().bytes.copy(target.data(), target.size(), position_);
    position_ += count;
    return count;
  }

  bool IsStillAtPath() override {
    const std::lock_guard lock(disk_.mutex_);
    const StatusOr<size_t> named = disk_.Find(path_);
    return disk_.Enter(Call::kRead, path_).ok() && named.ok() && *named == inode_;
  }

  Status Append(std::string_view bytes) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.CheckRoom(bytes.size(), path_));
    Status status = disk_.Enter(Call::kGrow, path_);
    inode().bytes.append(status.ok() ? bytes : bytes.substr(0, bytes.size() / 2));
    return status;
  }

  Status WriteAt(uint64_t offset, std::string_view bytes) override {
    std::unique_lock lock(disk_.mutex_);
    if (offset == inode().bytes.size()) {
      lock.unlock();
      return Append(bytes);
    }
    Status status = disk_.Enter(Call::kWrite, path_);
    if (!status.ok()) bytes = bytes.substr(0, bytes.size() / 2);
    inode().overwritten.emplace_back(offset, inode().bytes.substr(offset, bytes.size()));
    inode().bytes.replace(offset, bytes.size(), bytes);
    return status;
  }

  Status Sync() override {
    const std::lock_guard lock(disk_.mutex_);
    Status status = disk_.Enter(Call::kGrow, path_);
    inode().has_failed_sync |= !status.ok();
    if (inode().has_failed_sync) return status;
    inode().synced_bytes = inode().bytes.size();
    inode().overwritten.clear();
    return status;
  }

 private:
  Inode& inode() const { return disk_.inodes_[inode_]; }

  SimulatedDisk& disk_;
  const std::string path_;
  const size_t inode_;
  size_t position_ = 0;
};

class SimulatedDisk::Locks final : public LockFile {
 public:
  Locks(SimulatedDisk& disk, std::string path, size_t inode)
      : disk_(disk), path_(std::move(path)), inode_(inode) {}

  ~Locks() override {
    const std::lock_guard lock(disk_.mutex_);
    std::erase_if(disk_.locks_, [&](const HeldLock& held) { return held.holder == this; });
  }

  StatusOr<bool> TryLock(ByteRange range, Mode mode) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    if (IsInTheWay(range, mode)) return false;
    disk_.locks_.push_back({this, inode_, range.first, EndOf(range), mode});
    return true;
  }

  Status Unlock(ByteRange range) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    for (const HeldLock& held : std::exchange(disk_.locks_, {})) {
      HeldLock below = held;
      HeldLock above = held;
      below.end = held.holder == this ? std::min(held.end, range.first) : held.end;
      above.begin = held.holder == this ? std::max(held.begin, EndOf(range)) : held.end;
      for (const HeldLock& rest : {below, above}) {
        if (rest.begin < rest.end) disk_.locks_.push_back(rest);
      }
    }
    return OkStatus();
  }

  StatusOr<bool> IsLockedByOthers(ByteRange range) override {
    const std::lock_guard lock(disk_.mutex_);
    STARBIT_RETURN_IF_ERROR(disk_.Enter(Call::kRead, path_));
    return IsInTheWay(range, Mode::kExclusive);
  }

 private:
  static uint64_t EndOf(ByteRange range) {
    return range.count == 0 ? std::numeric_limits<uint64_t>::max() : range.first + range.count;
  }

  bool IsInTheWay(ByteRange range, Mode mode) const {
    return std::any_of(disk_.locks_.begin(), disk_.locks_.end(), [&](const HeldLock& held) {
      return held.holder != this && held.inode == inode_ && held.begin < EndOf(range) &&
             range.first < held.end && (mode == Mode::kExclusive || held.mode == Mode::kExclusive);
    });
  }

  SimulatedDisk& disk_;
  const std::string path_;
  const size_t inode_;
};

void SimulatedDisk::NameChange::ApplyTo(Names& names) const {
  names.erase(removed);
  if (!added.empty()) names[added] = inode;
}

SimulatedDisk::SimulatedDisk(const SimulatedDisk& other, uint32_t seed)
    : random_(seed),
      inodes_(other.inodes_),
      names_(other.names_),
      durable_names_(other.durable_names_),
      unsynced_changes_(other.unsynced_changes_) {}

void SimulatedDisk::Inject(Fault fault, size_t calls) {
  const std::lock_guard lock(mutex_);
  fault_ = fault;
  calls_left_ = calls;
}

bool SimulatedDisk::Heal() {
  const std::lock_guard lock(mutex_);
  fault_.reset();
  capacity_bytes_.reset();
  return std::exchange(has_struck_, false);
}

void SimulatedDisk::Fill() {
  const std::lock_guard lock(mutex_);
  capacity_bytes_ = UsedBytes();
}

size_t SimulatedDisk::UsedBytes() const {
  std::set<size_t> named;
  for (const auto& [name, inode] : names_) named.insert(inode);
  size_t bytes = 0;
  for (const size_t inode : named) {
    bytes += inodes_[inode].bytes.size() + inodes_[inode].reserved_bytes;
  }
  return bytes;
}

Status SimulatedDisk::CheckRoom(size_t bytes, const std::string& path) const {
  if (!capacity_bytes_ || UsedBytes() + bytes <= *capacity_bytes_) return OkStatus();
  return absl::ResourceExhaustedError(path + ": no space left");
}

void SimulatedDisk::CutPower() {
  const std::lock_guard lock(mutex_);
  for (const NameChange& change : std::exchange(unsynced_changes_, {})) {
    if (random_() % 2 == 0) change.ApplyTo(durable_names_);
  }
  // A parent sorts before its children.
  std::erase_if(durable_names_,
                [&](const auto& name) { return !durable_names_.contains(ParentOf(name.first)); });
  names_ = durable_names_;

  for (Inode& inode : inodes_) {
    for (; !inode.overwritten.empty(); inode.overwritten.pop_back()) {
      const auto& [offset, old] = inode.overwritten.back();
      const size_t undone = std::array{size_t{0}, old.size() / 2, old.size()}[random_() % 3];
      inode.bytes.replace(offset, undone, old, 0, undone);
    }
    const size_t unsynced = inode.bytes.size() - inode.synced_bytes;
    const size_t place = inode.synced_bytes + (unsynced == 0 ? 0 : random_() % unsynced);
    const auto fate = unsynced == 0 ? 0 : random_() % 4;
    if (fate == 1) inode.bytes.resize(inode.synced_bytes);
    if (fate == 2) inode.bytes.resize(place);
    if (fate == 3) inode.bytes[place] = static_cast<char>(~inode.bytes[place]);
    inode.synced_bytes = inode.bytes.size();
  }
}

Status SimulatedDisk::Enter(Call call, const std::string& path) {
  if (!fault_ || (fault_ == Fault::kIoError && has_struck_)) return OkStatus();
  const bool can_strike = fault_ == Fault::kIoError || (fault_ == Fault::kCrash && has_struck_) ||
                          (fault_ == Fault::kDiskFull ? call == Call::kGrow : call != Call::kRead);
  if (!can_strike || (!has_struck_ && calls_left_-- > 0)) return OkStatus();
  has_struck_ = true;
  if (fault_ == Fault::kDiskFull) return absl::ResourceExhaustedError(path + ": no space left");
  if (fault_ == Fault::kReadOnly) return absl::PermissionDeniedError(path + ": read-only");
  return absl::UnavailableError(path + ": input/output error");
}

StatusOr<size_t> SimulatedDisk::Find(const std::string& path) const {
  const auto found = names_.find(path);
  if (found == names_.end()) return absl::NotFoundError(path + ": no such file");
  return found->second;
}

StatusOr<size_t> SimulatedDisk::AddInode(const std::string& path) {
  if (names_.contains(path)) return absl::AlreadyExistsError(path + ": exists");
  STARBIT_RETURN_IF_ERROR(Find(ParentOf(path)).status());
  STARBIT_RETURN_IF_ERROR(Enter(Call::kGrow, path));
  inodes_.emplace_back();
  Change({.added = path, .inode = inodes_.size() - 1});
  return inodes_.size() - 1;
}

void SimulatedDisk::Change(NameChange change) {
  change.ApplyTo(names_);
  unsynced_changes_.push_back(std::move(change));
}

StatusOr<std::unique_ptr<ReadableFile>> SimulatedDisk::OpenForReading(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kRead, path));
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, Find(path));
  return std::make_unique<File>(*this, path, inode);
}

StatusOr<std::unique_ptr<WritableFile>> SimulatedDisk::Create(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, AddInode(path));
  return std::make_unique<File>(*this, path, inode);
}

StatusOr<std::unique_ptr<PatchableFile>> SimulatedDisk::OpenForPatching(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kWrite, path));
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, Find(path));
  if (std::ranges::count(names_, inode, &Names::value_type::second) > 1) {
    return FailedPrecondition(path, " has another name too");
  }
  return std::make_unique<File>(*this, path, inode);
}

StatusOr<TemporaryFile> SimulatedDisk::CreateTemporary(const std::string& directory) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kGrow, directory));
  inodes_.emplace_back();
  return TemporaryFile{std::make_unique<File>(*this, directory, inodes_.size() - 1),
                       std::make_unique<File>(*this, directory, inodes_.size() - 1)};
}

StatusOr<std::unique_ptr<LockFile>> SimulatedDisk::OpenLockFile(const std::string& path,
                                                                LockAccess access) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(
      Enter(access == LockAccess::kSharedOnly ? Call::kRead : Call::kWrite, path));
  const bool creates = access == LockAccess::kCreate && !names_.contains(path);
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, creates ? AddInode(path) : Find(path));
  return std::make_unique<Locks>(*this, path, inode);
}

Status SimulatedDisk::Rename(const std::string& from, const std::string& to) {
  const std::lock_guard lock(mutex_);
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, Find(from));
  const bool was_dead = has_struck_;
  Status status = Enter(Call::kWrite, to);
  if (status.ok() || (!was_dead && random_() % 2 == 0)) Change({from, to, inode});
  return status;
}

Status SimulatedDisk::Link(const std::string& existing, const std::string& link) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kGrow, link));
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, Find(existing));
  Change({.added = link, .inode = inode});
  return OkStatus();
}

Status SimulatedDisk::Remove(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kWrite, path));
  STARBIT_RETURN_IF_ERROR(Find(path).status());
  Change({.removed = path});
  return OkStatus();
}

Status SimulatedDisk::Reserve(const std::string& path, uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  STARBIT_ASSIGN_OR_RETURN(const size_t inode, Find(path));
  size_t& reserved = inodes_[inode].reserved_bytes;
  if (bytes > 0 && bytes <= reserved) return OkStatus();
  STARBIT_RETURN_IF_ERROR(Enter(bytes == 0 ? Call::kWrite : Call::kGrow, path));
  if (bytes > 0) STARBIT_RETURN_IF_ERROR(CheckRoom(bytes - reserved, path));
  reserved = bytes;
  return OkStatus();
}

Status SimulatedDisk::CreateDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  return AddInode(path).status();
}

StatusOr<std::vector<std::string>> SimulatedDisk::ListDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kRead, path));
  STARBIT_RETURN_IF_ERROR(Find(path).status());
  std::vector<std::string> names;
  for (const auto& [name, inode] : names_) {
    if (name != path && ParentOf(name) == path) names.push_back(name.substr(name.rfind('/') + 1));
  }
  return names;
}

Status SimulatedDisk::SyncDirectory(const std::string& path) {
  const std::lock_guard lock(mutex_);
  STARBIT_RETURN_IF_ERROR(Enter(Call::kWrite, path));
  for (NameChange& change : std::exchange(unsynced_changes_, {})) {
    if (ParentOf(change.added.empty() ? change.removed : change.added) == path) {
      change.ApplyTo(durable_names_);
    } else {
      unsynced_changes_.push_back(std::move(change));
    }
  }
  return OkStatus();
}

}  // namespace starbit
