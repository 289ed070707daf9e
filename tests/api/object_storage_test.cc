// Reading, caching, syncing and keys, on a store in memory. safety/ has the commits.

#include "starbit/object_storage.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "base/status.h"
#include "tests/api/api_helpers.h"
#include "tests/fake_object_store.h"

namespace starbit {
namespace {

class ObjectStorageTest : public testing::Test {
 protected:
  using Fault = FakeObjectStore::Fault;
  using Kind = ObjectRequest::Kind;

  static std::string Rows(const std::string& url, const std::string& sql) {
    const StatusOr<Database> database = Database::Open(url, {.automatic_merges = false});
    return database.ok() ? RowsText(database->Connect().Query(sql)) : database.status().ToString();
  }
  static void Fill(const std::string& path, int rows = 100'000) {
    ASSERT_EQ(Rows(path, StrCat("CREATE TABLE t AS SELECT number AS n, number * 2654435761 % "
                                "4294967291 * 1000003 AS x FROM numbers(",
                                rows, ")")),
              "");
  }
  int RequestsOf(const std::string& url, const std::string& answer) {
    const int before = store.requests;
    EXPECT_EQ(Rows(url, kSum), answer);
    return store.requests - before;
  }
  uint64_t CachedBytes() const {
    uint64_t bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(cache)) {
      struct stat file {};
      bytes += stat(entry.path().c_str(), &file) == 0 ? file.st_blocks * 512 : 0;
    }
    return bytes;
  }

  static constexpr const char* kSum = "SELECT sum(n), sum(x % 1000) FROM t";
  FakeObjectStore store;
  const std::string cache = store.home.PathOf("cache/starbit");
};

TEST_F(ObjectStorageTest, TheDiskCacheSparesRequestsAndNoDamageToItShows) {
  Fill("s3://b/db");
  const std::string answer = Rows("s3://b/db?disk_cache=0", kSum);
  EXPECT_FALSE(std::filesystem::exists(cache));
  const int cold = RequestsOf("s3://b/db", answer);
  const int warm = RequestsOf("s3://b/db", answer);
  EXPECT_LT(warm, cold);
  for (const auto& entry : std::filesystem::directory_iterator(cache)) {
    std::fstream(entry.path()).seekp(100).write("damage", 6);
  }
  EXPECT_GT(RequestsOf("s3://b/db", answer), warm);
  EXPECT_EQ(RequestsOf("s3://b/db", answer), warm);
  std::filesystem::remove_all(cache);
  EXPECT_GT(RequestsOf("s3://b/db?disk_cache=200KB", answer), warm);
  EXPECT_LE(CachedBytes(), 200'000);
}

TEST_F(ObjectStorageTest, BytesThatCameDamagedDoNotOutlastTheDamage) {
  Fill("s3://b/db");
  const std::string answer = Rows("s3://b/db?disk_cache=0", kSum);
  for (const double place : {0.5, 1.0}) {
    std::filesystem::remove_all(cache);
    store.FlipBit(store.Keys("db/data/")[0], place);
    EXPECT_THAT(Rows("s3://b/db", kSum), testing::HasSubstr("checksum mismatch"));
    store.FlipBit(store.Keys("db/data/")[0], place);
    EXPECT_THAT(Database::Open("s3://b/db")->Check().value(), testing::IsEmpty());
    EXPECT_EQ(Rows("s3://b/db", kSum), answer);
  }
}

TEST_F(ObjectStorageTest, CheckSeesWhatTheCacheHides) {
  Fill("s3://b/db");
  Rows("s3://b/db", kSum);
  store.Remove(store.Keys("db/data/")[0]);
  EXPECT_THAT(Database::Open("s3://b/db")->Check().value(),
              testing::Contains(testing::HasSubstr("is missing")));
  store.Remove(store.Keys("db/log/")[1]);
  EXPECT_THAT(Rows("s3://b/db", kSum), testing::HasSubstr("the log is damaged"));
}

TEST_F(ObjectStorageTest, ALargeFileGoesInPartsAlsoIfTheLastAnswerIsLost) {
  int parts = 0;
  store.fault_of = [&, is_lost = false](const ObjectRequest& request, const auto&) mutable {
    parts += request.kind == Kind::kPutPart;
    return request.kind == Kind::kFinishUpload && !std::exchange(is_lost, true) ? Fault::kLost
                                                                                : Fault::kNone;
  };
  Fill("s3://b/db", 1'400'000);
  store.fault_of = nullptr;
  EXPECT_EQ(parts, 2);
  EXPECT_THAT(Database::Open("s3://b/db")->Check().value(), testing::IsEmpty());
}

TEST_F(ObjectStorageTest, AStatementSeesTheNewestCommitUnlessAnAgeIsAllowed) {
  Fill("s3://b/db", 10);
  Connection exact = Database::Open("s3://b/db")->Connect();
  Connection aged = Database::Open("s3://b/db?max_age=1h")->Connect();
  Rows("s3://b/db", "DELETE FROM t WHERE n > 4");
  const int before = store.requests;
  EXPECT_EQ(RowsText(aged.Query("SELECT count(*) FROM t")), "10;");
  EXPECT_EQ(store.requests, before);
  EXPECT_EQ(RowsText(exact.Query("SELECT count(*) FROM t")), "5;");
  EXPECT_EQ(aged.Query("DELETE FROM t WHERE n > 1")->rows_changed(), 3);
  EXPECT_EQ(RowsText(aged.Query("SELECT count(*) FROM t")), "2;");
}

TEST_F(ObjectStorageTest, SyncsBothWaysAndAReaderWritesNothing) {
  const std::string source = store.home.PathOf("source");
  Fill(source);
  for (const char* change :
       {"DELETE FROM t WHERE n % 3 = 0", "OPTIMIZE TABLE t", "CREATE SCHEMA s"}) {
    Rows(source, change);
    ASSERT_EQ(Database::Open(source)->SyncTo("s3://b/copy").status(), OkStatus());
    store.PassTime(std::chrono::hours(7));
  }
  EXPECT_EQ(store.Keys("copy/data/").size(), 1);
  store.fault_of = [](const ObjectRequest& request, const auto&) {
    return request.kind == Kind::kGet || request.kind == Kind::kList ? Fault::kNone
                                                                     : Fault::kDenied;
  };
  ASSERT_EQ(Database::Open("s3://b/copy")->SyncTo(store.home.PathOf("back")).status(), OkStatus());
  EXPECT_EQ(Rows("s3://b/copy", kSum), Rows(source, kSum));
  EXPECT_EQ(Rows(store.home.PathOf("back"), kSum), Rows(source, kSum));
  EXPECT_THAT(Rows("s3://b/copy", "DROP TABLE t"), testing::StartsWith("PERMISSION_DENIED"));
}

TEST_F(ObjectStorageTest, ReadsFilesFoldersAndGlobs) {
  for (int i = 0; i < 20; ++i)
    store.Put(StrCat("in/k=", i % 2, "/", i, ".csv"), StrCat("n\n", i, "\n"));
  store.Put("in/_SUCCESS", "");
  store.Put("in/", "");
  const std::string local = store.home.PathOf("db");
  EXPECT_EQ(Rows(local, "SELECT n FROM 's3://b/in/k=1/1.csv'"), "1;");
  EXPECT_EQ(Rows(local, "SELECT sum(n), sum(k) FROM 's3://b/in'"), "190,10;");
  EXPECT_EQ(Rows(local, "SELECT count(*) FROM 's3://b/**/1?.csv'"), "10;");
  EXPECT_THAT(Rows(local, "FROM 's3://b/in/*.csv'"), testing::HasSubstr("no file matches"));
  EXPECT_THAT(Rows(local, "COPY (SELECT 1) TO 's3://b/out.csv'"), testing::HasSubstr("local path"));
}

TEST_F(ObjectStorageTest, ManyFilesShareTheirKeysAndListing) {
  constexpr int kFiles = 70;
  for (int i = 0; i < kFiles; ++i) store.Put(StrCat("in/", i, ".csv"), StrCat("n\n", i, "\n"));
  std::string large = "n\n";
  while (large.size() < 5'000'002) large += StrCat(std::string(998, ' '), "1\n");
  store.Put("in/5-large.csv", large);
  int lookups = 0;
  SetCredentialsCallback([&](std::string_view) {
    ++lookups;
    return Credentials{"a", "b"};
  });
  Connection db = Database::Open(store.home.PathOf("db"))->Connect();
  EXPECT_EQ(db.Execute("CREATE TABLE t (n INTEGER); COPY t FROM 's3://b/in/*'"), OkStatus());
  EXPECT_EQ(RowsText(db.Query("SELECT sum(n) FROM t")), "7415;");
  SetCredentialsCallback(nullptr);
  EXPECT_EQ(lookups, 1);
  EXPECT_LT(store.requests, kFiles * 5 / 4);
  EXPECT_EQ(
      RowsText(db.Query("SELECT sum(n) FROM read_csv(['s3://b/in/9.csv', 's3://b/in/[89].csv'])")),
      "26;");
}

TEST_F(ObjectStorageTest, ABadUrlNamesItsFaultAndMakesNothing) {
  store.Put("taken/notes.txt", "mine");
  for (const auto& [url, cause] : {std::pair{"gs://b/db", "gs:// is not supported"},
                                   {"my-fs.2://b/db", "my-fs.2:// is not supported"},
                                   {" s3://b/db", "starts with a space"},
                                   {"s3://b//db", "cannot hold //"},
                                   {"s3://b/a/../db", "cannot hold /../"},
                                   {"s3://b/taken/notes.txt", "is a file"},
                                   {"s3:/b/db", "lacks a slash"},
                                   {"s3://key:hush@b/db", "name of a bucket"},
                                   {"s3://b/db?secret=hush", "no option 'secret'"},
                                   {"s3://b/db?max_age=soon", "takes a time"},
                                   {"s3://b/db?max_age=7h", "longer than retention"},
                                   {"s3://b/taken", "not a Starbit database"}}) {
    EXPECT_THAT(Rows(url, "SELECT 1"), testing::AllOf(testing::HasSubstr(cause),
                                                      testing::Not(testing::HasSubstr("hush"))));
  }
  EXPECT_EQ(store.Keys("").size(), 1);
}

TEST_F(ObjectStorageTest, KeysComeFromTheCallbackTheVariablesOrTheProfile) {
  std::string used;
  store.fault_of = [&](const auto&, const ObjectAccess& access) {
    used = StrCat(access.access_key_id, " ", access.secret_access_key, " ", access.region);
    return access.access_key_id == "old" ? Fault::kDenied : Fault::kNone;
  };
  const auto keys = [&] {
    const std::string rows = Rows("s3://b/db", "SELECT 1");
    return rows == "1;" ? used : rows;
  };
  EXPECT_EQ(keys(), "  us-east-1");
  std::filesystem::create_directory(store.home.PathOf(".aws"));
  std::ofstream(store.home.PathOf(".aws/credentials"))
      << "\xEF\xBB\xBF[default]\r\naws_access_key_id = a\r\naws_secret_access_key=b=\r\n";
  std::ofstream(store.home.PathOf(".aws/config"))
      << "[profile run]\nregion = north\n"
      << R"(credential_process = echo '{"AccessKeyId": "c", "SecretAccessKey": "d"}')"
      << "\n[profile broken]\ncredential_process = echo hush\n";
  EXPECT_EQ(keys(), "a b= us-east-1");
  store.SetVariable("AWS_PROFILE", "broken");
  EXPECT_THAT(keys(), testing::AllOf(testing::HasSubstr("credential_process"),
                                     testing::Not(testing::HasSubstr("hush"))));
  store.SetVariable("AWS_PROFILE", "run");
  EXPECT_EQ(keys(), "c d north");
  store.SetVariable("AWS_ACCESS_KEY_ID", "e");
  store.SetVariable("AWS_SECRET_ACCESS_KEY", "f");
  EXPECT_EQ(keys(), "e f north");
  int calls = 0;
  SetCredentialsCallback([&](std::string_view bucket) {
    return Credentials{calls++ == 0 ? "old" : "new", std::string(bucket)};
  });
  EXPECT_EQ(keys(), "new b north");
  SetCredentialsCallback(nullptr);
}

TEST_F(ObjectStorageTest, AStatementStopsWhileItWaitsForTheStore) {
  Fill("s3://b/db");
  Connection db = Database::Open("s3://b/db?timeout=1h")->Connect();
  store.fault_of = [](const ObjectRequest& request, const auto&) {
    return request.kind == Kind::kGet ? Fault::kFailed : Fault::kNone;
  };
  EXPECT_THAT(RowsText(db.Query(StrCat(kSum, " SETTINGS timeout = '50ms'"))),
              testing::StartsWith("DEADLINE_EXCEEDED"));

  std::ofstream(store.home.PathOf("config")) << "[default]\ncredential_process = exec sleep 3600\n";
  store.SetVariable("AWS_CONFIG_FILE", store.home.PathOf("config"));
  Connection local = Database::Open(store.home.PathOf("db"))->Connect();
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(local.Execute("SET timeout = '50ms'; FROM 's3://b/in.csv'")));
}

}  // namespace
}  // namespace starbit
