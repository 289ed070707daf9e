"""Drives the running dashboard in Chromium while another process loads, and checks its numbers.
Then times the SQL that Superset has sent, in Starbit and in DuckDB.
"""

import argparse
import multiprocessing
import shutil
import statistics
import time
from multiprocessing.synchronize import Event
from pathlib import Path
from typing import Any

import duckdb
from playwright.sync_api import Page, Route, sync_playwright

import starbit

REGION = "region 3"
BATCH = 1000
FIRST_NEW_BASKET = 10**12


def keep_loading(path: Path, stop: Event) -> None:
    """Each commit adds a batch of sales to the region."""
    with starbit.connect(path) as db:
        while not stop.wait(0.2):
            db.execute(
                f"""INSERT INTO sale (day, basket, store_id, product_id, channel, qty, price)
                SELECT DATE '2025-12-31', {FIRST_NEW_BASKET},
                  (SELECT min(id) FROM store WHERE region = ?),
                  range, 'web', 1, 1 FROM range({BATCH})""",
                [REGION],
            )


def count(db: starbit.Connection, condition: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM sales WHERE {condition}").fetchall()[0][0])


def check_total(page: Page, db: starbit.Connection, condition: str, least: int) -> int:
    """The number must come to be that of one commit since `least` was counted."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        shown = int(page.locator(".header-line").inner_text(timeout=120_000).replace(",", ""))
        if least <= shown <= count(db, condition) and (shown - least) % BATCH == 0:
            print(f"WHERE {condition}: the page shows {shown:,} sales")
            return shown
        page.wait_for_timeout(200)
    raise SystemExit(f"WHERE {condition}: the page shows {shown}, which no commit has")


def drive(home: Path, address: str, screenshot: Path, db: starbit.Connection) -> None:
    outside: list[str] = []

    def allow_own(route: Route) -> None:
        if route.request.url.startswith(address + "/"):
            route.continue_()
        else:
            outside.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
        )
        page = browser.new_page(viewport={"width": 1360, "height": 900}, locale="en-US")
        page.route("**", allow_own)
        page.goto(f"{address}/login/")
        page.fill("#username", "admin")
        page.fill("#password", (home / "password").read_text())
        page.click("[type=submit]")
        page.wait_for_url("**/welcome/")

        least = count(db, "true")
        page.goto(f"{address}/superset/dashboard/retail/")
        check_total(page, db, "true", least)
        condition = f"region = '{REGION}'"
        cell = page.locator("td", has_text=REGION)
        cell.wait_for()
        least = count(db, condition)
        cell.click()
        check_total(page, db, condition, least)
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(3000)  # For the charts to be drawn.
        page.screenshot(path=screenshot)
    if outside:
        raise SystemExit(f"the page has tried to reach {outside}")


def timed(engine: Any, sql: str) -> tuple[float, list[str]]:  # noqa: ANN401
    times = []
    for _ in range(7):
        start = time.perf_counter()
        rows = engine.execute(sql).fetchall()
        times.append(1000 * (time.perf_counter() - start))
    # DuckDB truncates a date to a timestamp.
    return statistics.median(times), sorted(
        "|".join(map(str, row)).replace(" 00:00:00", "") for row in rows
    )


def compare(home: Path, db: starbit.Connection) -> None:
    peer = duckdb.connect(home / "retail.duckdb", read_only=True)
    for sql in dict.fromkeys((home / "queries.log").read_text().split("\0")):
        if "sales" not in sql:
            continue
        (ours, answer), (theirs, expected) = timed(db, sql), timed(peer, sql)
        print(f"{ours:7.1f} ms, DuckDB {theirs:7.1f} ms, {theirs / ours:6.1f} times:", *sql.split())
        if answer != expected:
            raise SystemExit("the answers differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the folder that holds the password")
    parser.add_argument("--port", type=int, default=8088)
    parser.add_argument("--screenshot", type=Path, default=Path("superset.png"))
    arguments = parser.parse_args()
    path = arguments.home / "retail.db"
    processes = multiprocessing.get_context("spawn")
    stop = processes.Event()
    loader = processes.Process(target=keep_loading, args=(path, stop))
    loader.start()
    with starbit.connect(path) as db:
        try:
            drive(arguments.home, f"http://127.0.0.1:{arguments.port}", arguments.screenshot, db)
        finally:
            stop.set()
            loader.join()
            loaded = db.execute("DELETE FROM sale WHERE basket = ?", [FIRST_NEW_BASKET]).rowcount
        print(f"Meanwhile, another process has loaded {loaded:,} sales. They are removed again.")
        compare(arguments.home, db)


if __name__ == "__main__":
    main()
