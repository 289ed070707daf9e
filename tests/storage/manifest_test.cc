// Manifests, their lists, and the edits that store them.

#include <random>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/bytes.h"
#include "storage/manifest_format.h"
#include "tests/test_seed.h"

namespace starbit::manifest_test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

TEST(SharedListTest, CopiesAreIndependentAndKnowWhatTheyShare) {
  std::mt19937 random(TestSeed());
  SharedList<int> list;
  std::vector<int> model;
  for (int round = 0, next = 0; round < 60; ++round) {
    const SharedList<int> copy = list;
    const std::vector<int> earlier = model;
    const int first_new = next;
    for (size_t changes = random() % 150; changes > 0; --changes) {
      const size_t position = random() % (model.size() + 1);
      const auto at = model.begin() + static_cast<ptrdiff_t>(position);
      const auto kind = position == model.size() ? 0 : random() % 4;
      if (kind < 2) {
        list.Insert(position, *model.insert(at, next++));
      } else if (kind == 2) {
        list.Mutable(position) = *at = next++;
      } else {
        list.Erase(position);
        model.erase(at);
      }
    }
    ASSERT_THAT(std::vector(list.begin(), list.end()), ElementsAreArray(model));
    ASSERT_THAT(std::vector(copy.begin(), copy.end()), ElementsAreArray(earlier));
    std::vector<size_t> changed;
    for (size_t i = 0; i < model.size(); ++i) {
      if (list[i] >= first_new) changed.push_back(i);
    }
    ASSERT_EQ(list.NotSharedWith(copy), changed);
  }
}

FileRef NewFile(FileKind kind, const std::string& contents = "") {
  FileRef file{FileName::New(kind, 3), contents.empty() ? 100 : contents.size(), 1, 7, 8};
  if (!contents.empty()) file.contents = std::make_shared<std::string>(contents);
  return file;
}

Part NewPart() {
  const FileRef shared = NewFile(FileKind::kIndex, "both indexes");
  return {.file = NewFile(FileKind::kPart),
          .rows = 9,
          .granule_rows = 2,
          .partition = Value::Varchar("x"),
          .indexes = {{2, shared, 3}, {3, shared, 4}}};
}

void ChangeAtRandom(Manifest& manifest, std::mt19937& random) {
  if (manifest.tables.empty() || random() % 10 == 0) {
    return manifest.tables.Append({.id = manifest.next_id++});
  }
  const size_t position = random() % manifest.tables.size();
  if (random() % 40 == 0) return manifest.tables.Erase(position);
  Table& table = manifest.tables.Mutable(position);
  std::vector<ColumnSchema>& columns = table.schema.columns;
  const size_t part = random() % (table.parts.size() + 1);
  const auto kind = random() % 6;
  if (kind == 0) {
    columns.push_back({.id = table.next_column_id++, .name = "c", .type = TypeId::kDate});
  } else if (kind == 1 && !columns.empty()) {
    columns.back().not_null ^= true;
    if (random() % 2 == 0) columns.erase(columns.begin());
  } else if (kind == 2) {
    table.batch_ids = table.batch_ids.exists() ? FileRef() : NewFile(FileKind::kBatchIds, "ids");
  } else if (kind == 3 && part < table.parts.size()) {
    table.parts.Mutable(part).deletions = NewFile(FileKind::kDeletions);
  } else if (kind == 4 && part < table.parts.size()) {
    table.parts.Erase(part);
  } else {
    table.parts.Insert(part, NewPart());
  }
}

std::set<uint64_t> IdsOf(const std::vector<FileRef>& files) {
  std::set<uint64_t> ids;
  for (const FileRef& file : files) ids.insert(file.name.id);
  return ids;
}

TEST(ManifestEditTest, ReplayingEditsGivesEachVersion) {
  std::mt19937 random(TestSeed());
  Manifest written;
  Manifest read;
  for (int round = 0; round < 200; ++round) {
    Manifest next = written;
    for (size_t changes = random() % 8; changes > 0; --changes) ChangeAtRandom(next, random);
    ASSERT_EQ(ApplyEdit(EncodeEdit(written, next), "path", read), OkStatus());
    ASSERT_EQ(EncodeEdit({}, read), EncodeEdit({}, next));

    const FileChanges changes = CompareFiles(written, next);
    std::set<uint64_t> files = IdsOf(written.LiveFiles());
    for (const FileRef& file : changes.removed) ASSERT_EQ(files.erase(file.name.id), 1);
    for (const FileRef& file : changes.added) ASSERT_TRUE(files.insert(file.name.id).second);
    ASSERT_EQ(files, IdsOf(next.LiveFiles()));
    written = next;
  }
}

TEST(ManifestEditTest, AnEditIsAsLargeAsItsChange) {
  Manifest base{.tables = {{.id = 1, .parts = SharedList<Part>(std::vector(5000, NewPart()))}}};
  Manifest next = base;
  next.MutableTable(1).parts.Mutable(2500).deleted_rows = 1;
  EXPECT_LT(EncodeEdit(base, next).size(), 30);
}

TEST(ManifestEditTest, ALogThatAnotherFactStillNeedsIsNotRemoved) {
  const Index index{.log = {{2, NewFile(FileKind::kLog), 1}}};
  const Manifest both{.tables = {{.id = 1, .indexes = {index}}, {.id = 2, .indexes = {index}}}};
  Manifest one = both;
  one.MutableTable(1).indexes[0].log.clear();
  Manifest none = one;
  none.tables.Erase(1);
  EXPECT_THAT(IdsOf(CompareFiles(both, one).removed), ElementsAre());
  EXPECT_THAT(IdsOf(CompareFiles(one, none).removed), ElementsAre(index.log[0].file.name.id));
}

TEST(ManifestEditTest, AnUnknownFieldIsSkippedOnlyIfItSaysSo) {
  const auto read_with = [](uint64_t tag, Manifest& manifest) {
    ByteWriter edit;
    edit.Varint(tag);
    edit.String("from a later release");
    edit.Raw(EncodeEdit({}, {.version = 5}));
    return ApplyEdit(edit.bytes(), "path", manifest);
  };
  Manifest manifest;
  EXPECT_EQ(read_with(2000, manifest), OkStatus());
  EXPECT_EQ(manifest.version, 5);
  EXPECT_TRUE(absl::IsFailedPrecondition(read_with(2001, manifest)));
}

TEST(ManifestEditTest, MalformedEditsAreRefusedOrHarmless) {
  const Manifest base{.tables = {{.id = 1, .parts = {NewPart(), NewPart()}}}};
  Manifest next = base;
  next.MutableTable(1).parts.Erase(0);
  next.MutableTable(1).parts.Append(NewPart());
  const std::string edit = EncodeEdit(base, next);
  size_t refused = 0;
  for (size_t bit = 0; bit < 8 * edit.size(); ++bit) {
    std::string changed = edit;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << bit % 8));
    Manifest manifest = base;
    refused += ApplyEdit(changed, "path", manifest).ok() ? 0 : 1;
  }
  EXPECT_GT(refused, edit.size());
}

}  // namespace
}  // namespace starbit::manifest_test
