// What the check finds in a clustered table whose files are wrong but have sound checksums.

#include "compute/expr/expr_builder.h"
#include "index/index_writer.h"
#include "tests/test_database.h"

namespace starbit::check_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr Type kInteger = TypeId::kBigInt;

class ClusteredCheckTest : public DatabaseTest {
 protected:
  static constexpr uint32_t kRows = 192;

  // One part of three words. Its even rows reach city 10, and its odd rows city 20.
  ClusteredCheckTest() {
    const DatabaseOptions options{.automatic_merges = false, .granule_rows = 64};
    versions = nullptr;
    versions = VersionSet::Open(std::make_shared<Directory>(directory.path(), options)).value();
    const TableId shop = Create(SchemaOf("shop", {kInteger, kInteger}, {0}));
    sale = Create(SchemaOf("sale", {kInteger, kInteger}));
    Commit({shop, {{0, 10}, {1, 20}}});
    RowChange rows{sale};
    for (uint32_t row = 0; row < kRows; ++row) rows.adds.push_back({row % 2, row});
    Commit(rows);
    AddIndex(sale, {.name = "by_city", .path = {{{0}, shop}}, .column = 1});
  }

  void Tamper(absl::FunctionRef<void(Table&)> change) const {
    const auto apply = [&](Edit& edit) {
      change(edit.Rearrange(sale));
      return OkStatus();
    };
    ASSERT_EQ(TryCommit(apply), OkStatus());
  }

  // Writes the index anew. `move` edits the rows of the two cities. A row in both gets the second
  // one's code, and a row in neither the first one's.
  using Rows = std::vector<uint32_t>;
  void RewriteIndex(IndexForm form, absl::FunctionRef<void(Rows&, Rows&)> move) const {
    std::array<Rows, 2> cities;
    for (uint32_t row = 0; row < kRows; ++row) cities[row % 2].push_back(row);
    move(cities[0], cities[1]);
    ASSERT_EQ(cities[0].size() + cities[1].size(), kRows);
    const Postings postings{VectorOfNumbers(kInteger, {10, 20}),
                            {0, static_cast<uint32_t>(cities[0].size()), kRows, kRows, kRows},
                            Buffer(kRows * sizeof(uint32_t))};
    uint32_t* next = postings.rows.as<uint32_t>();
    for (Rows& rows : cities) {
      std::ranges::sort(rows);
      next = std::ranges::copy(rows, next).out;
    }
    const auto write = [&](Edit& edit) -> Status {
      Part& part = edit.Rearrange(sale).parts.Mutable(0);
      const auto file = edit.files.Create(FileKind::kIndex);
      SectionData section;
      STARBIT_RETURN_IF_ERROR(IndexWriter(part, kInteger, 8, section, work).Write(postings, form));
      STARBIT_RETURN_IF_ERROR(file->Add(part.indexes[0].index, std::move(section)));
      STARBIT_ASSIGN_OR_RETURN(part.indexes[0].file, file->Finish());
      part.indexes[0].has_codes = form != IndexForm::kBitmaps;
      return OkStatus();
    };
    ASSERT_EQ(TryCommit(write), OkStatus());
  }

  TableId sale = 0;
};

TEST_F(ClusteredCheckTest, FindsCodesThatDifferFromBitmapsOrFromTheDimension) {
  RewriteIndex(IndexForm::kBitmapsAndCodes, [](Rows& even, Rows&) { even[0] = 1; });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("codes of an index differ from its bitmaps")));
  for (const IndexForm form : {IndexForm::kBitmapsAndCodes, IndexForm::kOutlinesAndCodes}) {
    RewriteIndex(form, [](Rows& even, Rows& odd) { std::swap(even[40], odd[40]); });
    EXPECT_THAT(Problems(), ElementsAre(HasSubstr("by_city differs")));
    RewriteIndex(form, [](Rows&, Rows&) {});
    EXPECT_THAT(Problems(), IsEmpty());
  }
}

TEST_F(ClusteredCheckTest, FindsAnOutlineThatLacksAWord) {
  RewriteIndex(IndexForm::kOutlinesAndCodes, [](Rows& even, Rows& odd) {
    std::copy_n(odd.begin(), 32, even.end() - 32);  // The codes stay right.
  });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("by_city differs")));
}

TEST_F(ClusteredCheckTest, FindsAnOutlineWithAWrongCountOfRows) {
  RewriteIndex(IndexForm::kOutlinesAndCodes, [](Rows& even, Rows& odd) {
    even.pop_back();
    odd.push_back(1);
  });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("by_city differs")));
}

TEST_F(ClusteredCheckTest, FindsAMovedRowThatIsNotDeleted) {
  Commit({.table = sale, .removes = [](const Numbers& row) { return row[1] < 5 && row[1] != 3; }});
  Tamper([](Table& table) { table.parts.Mutable(0).moved_rows = 3; });
  EXPECT_THAT(Problems(), IsEmpty());
  Tamper([](Table& table) { table.parts.Mutable(0).moved_rows = 4; });
  EXPECT_THAT(Problems(), ElementsAre(HasSubstr("row 3 has moved")));
}

TEST_F(ClusteredCheckTest, FindsAKeyThatNamesNothing) {
  for (const ClusterKey& key : {ClusterKey{999}, ClusterKey{.expr = MakeColumn(9, kInteger)}}) {
    Tamper([&](Table& table) { table.schema.cluster_by = {key}; });
    EXPECT_THAT(Problems(), ElementsAre(HasSubstr("sale is clustered by")));
  }
}

}  // namespace
}  // namespace starbit::check_test
