"""The S3 module, on a real server."""

import contextlib
import datetime
import http.server
import os
import random
import ssl
import subprocess
import sys
import threading
import time

import pyarrow.fs
import pyarrow.parquet
import pytest

import starbit
import starbit.dask
from driver.engines import ROOT
from workloads.cluster_answers import die_in_next_task, start_cluster

PROGRAMS = ROOT / "build" / "release" / "bin"
STAR = """
    CREATE TABLE shop (id INTEGER PRIMARY KEY, city VARCHAR);
    CREATE TABLE sale (id BIGINT, shop_id INTEGER, noise BIGINT);
    CREATE JOIN INDEX by_city ON sale (shop.city) FROM sale JOIN shop ON shop_id = shop.id;
    INSERT INTO shop SELECT number, 'city ' || number % 3 FROM numbers(10);
"""
SALES = (
    "INSERT INTO sale SELECT number, number % 10, number * 2654435761 % 4294967291 * 1000003 "
    "FROM numbers({})"
)
BY_CITY = (
    "SELECT city, count(*), sum(noise) FROM sale JOIN shop ON shop_id = shop.id "
    "GROUP BY 1 ORDER BY 1"
)

# Prints the id of each batch once it is committed.
WRITER = """
import itertools, sys, starbit
db = starbit.connect(sys.argv[1])
for batch in itertools.count(int(sys.argv[2])):
    try:
        db.execute("INSERT INTO sale SELECT ?, number % 10, number * 2654435761 % 4294967291 "
                   "FROM numbers(5000)", [batch])
        print(batch, flush=True)
        db.execute("UPDATE shop SET city = 'city ' || ? WHERE id = ?", [batch % 4, batch % 10])
    except starbit.TransactionConflictError:
        pass
"""


def command(*arguments):
    return subprocess.run(
        [PROGRAMS / "starbit", *arguments], check=True, capture_output=True, text=True
    ).stdout


def names(store, url):
    selector = pyarrow.fs.FileSelector(url.removeprefix("s3://"), allow_not_found=True)
    return [info.base_name for info in store.files.get_file_info(selector)]


def test_histories_agree_with_sqlite(url):
    subprocess.run(
        [PROGRAMS / "oracle_test", "--gtest_filter=*InAnObjectStore"],
        env=os.environ | {"STARBIT_HISTORY_URL": url},
        check=True,
    )


def test_every_command_takes_a_url_with_any_key(store, url, tmp_path):
    url += "/a b+c%20&ü=(x)~"
    table = pyarrow.table({"n": [1, 2, 3]})
    pyarrow.parquet.write_table(table, f"{url[5:]}-in/x y.parquet", filesystem=store.files)
    command("load", url, "t", f"{url}-in/*.parquet")
    command("sql", url, "-c", STAR + SALES.format(1_500_000))  # It takes two parts.
    command("check", url)
    command("sync", url, tmp_path / "down")
    command("sync", tmp_path / "down", f"{url}-up")
    answers = {
        command("sql", db, "-c", f"{BY_CITY}; FROM t")
        for db in (url, tmp_path / "down", f"{url}-up")
    }
    assert len(answers) == 1


def test_a_listing_of_several_pages_is_followed(store, url):
    for i in range(1010):
        with store.files.open_output_stream(f"{url[5:]}/{i}.csv") as file:
            file.write(f"n\n{i}\n".encode())
    with starbit.connect() as db:
        assert db.execute(f"SELECT count(*) FROM '{url}/*9.csv'").fetchall() == [(101,)]


def test_racing_writers_that_are_killed_lose_and_double_nothing(store, url):
    seed = random.randrange(2**32)
    print("seed", seed)
    chance, firsts, acknowledged = random.Random(seed), iter(range(0, 10**9, 10**5)), set()
    starbit.connect(url).execute(STAR)

    def start():
        arguments = [sys.executable, "-c", WRITER, f"{url}?retention=3s", str(next(firsts))]
        return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True)

    def kill(writer):
        writer.kill()
        acknowledged.update(map(int, writer.communicate()[0].split()))

    writers, kills = [start() for _ in range(4)], 0
    while kills < 20 or (len(acknowledged) < 100 and kills < 200):
        time.sleep(chance.uniform(0.1, 1))
        kill(writers.pop(chance.randrange(4)))
        writers.append(start())
        kills += 1
    for writer in writers:
        kill(writer)

    with starbit.connect(url) as db:
        rows = dict(db.execute("SELECT id, count(*) FROM sale GROUP BY 1").fetchall())
        assert set(rows.values()) == {5000}
        assert len(acknowledged) >= 100
        assert acknowledged <= set(rows)
        assert db.check() == []
    assert str(2**64 - 2) not in names(store, f"{url}/log")  # The first entry was collected.


def test_keys_come_from_a_callback_and_no_message_shows_them(url, monkeypatch):
    secret = os.environ["AWS_SECRET_ACCESS_KEY"]
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush")
    with pytest.raises(starbit.Error, match="SignatureDoesNotMatch") as raised:
        starbit.connect(url)
    assert "hush" not in str(raised.value)
    try:
        expires = datetime.datetime.now(datetime.UTC)
        starbit.set_credentials(lambda _: starbit.Credentials("starbit", secret, expires=expires))
        db = starbit.connect(url)
        db.execute(STAR + SALES.format(10_000) + ";" + SALES.format(10_000))
        del db  # It waits for a merge, which asks for keys.
        starbit.set_credentials(lambda _: 1 / 0)
        with pytest.raises(starbit.Error, match="ZeroDivisionError"):
            starbit.connect(url)
    finally:
        starbit.set_credentials(None)


@pytest.mark.usefixtures("store")
def test_a_missing_bucket_is_named():
    with pytest.raises(starbit.Error, match="NoSuchBucket"):
        starbit.connect("s3://elsewhere/db")


def test_a_certificate_must_be_trusted(url, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *options.split(), "-keyout", key, "-out", certificate],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"https://127.0.0.1:{server.server_port}")
    with pytest.raises(starbit.Error, match="certificate"):
        starbit.connect(url)
    monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
    with pytest.raises(starbit.Error, match="HTTP status 501"):
        starbit.connect(url)
    server.shutdown()
    server.server_close()


def test_a_forked_child_has_connections_of_its_own(url):
    with starbit.connect(url) as db:
        db.execute(STAR)
        if (child := os.fork()) == 0:
            with contextlib.suppress(BaseException):
                db.execute(SALES.format(10_000))
            os._exit(0)
        os.waitpid(child, 0)
        assert db.execute("SELECT count(*) FROM sale").fetchall() == [(10_000,)]


def test_workers_with_empty_disks_answer_also_when_one_is_killed(url):
    with starbit.connect(url) as local, start_cluster(2) as client:
        local.execute(STAR + SALES.format(500_000))
        with starbit.dask.connect(client, url, force=True, shuffle=True) as db:
            client.run(die_in_next_task, workers=[min(client.nthreads())])
            assert db.execute(BY_CITY).fetchall() == local.execute(BY_CITY).fetchall()
            assert any(task.partition is not None for task in db.last_run.tasks)
