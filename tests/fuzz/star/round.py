"""One database in both engines, and the queries and writes that it is given."""

import faulthandler
import random
import threading

import duckdb

import starbit
from star.compare import differ, frame
from star.query import Query
from star.schema import Schema
from star.summaries import Summary
from star.writes import Writes

STRATEGIES = ["join_index", "key_index", "key_scan", "hash"]
CLUSTERING_SWITCHES = ["index_columns", "skip_by_outlines", "sum_runs"]
QUERIES_BETWEEN_WRITES = 15


def rule_names(connection):
    """What `disabled_rules` takes, which its error lists."""
    try:
        connection.execute("SET disabled_rules = '?'")
    except starbit.Error as error:
        return str(error).split("any of ")[1].split("\n")[0].split(", ")
    raise AssertionError("disabled_rules took a name that no rule has")


class Round:
    def __init__(self, seed, folder, options, tally):
        self.seed, self.options, self.tally = seed, options, tally
        self.rng = rng = random.Random(seed)
        is_large = rng.random() < options.large
        self.schema = Schema(
            rng, rng.randint(70_000, 300_000) if is_large else rng.randint(3000, 30_000)
        )
        self.schema.summaries = [Summary.draw(self.schema, rng) for _ in range(3)]
        self.path, self.script, self.star = folder / "db", [], None
        self.duck = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "enable_external_access": False,
                "threads": 1,
                "memory_limit": "4GB",
            }
        )
        self.duck.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        self.reopen()
        self.rules = rule_names(self.star)

    def reopen(self):
        if self.star:
            self.star.close()
        self.star = starbit.connect(self.path, cache_bytes=self.rng.choice([0, 0, 0, 16 << 20]))
        self.star.execute(f"SET timeout = '20s'; SET threads = {self.rng.choice([1, 2, 4])}")

    def apply(self, ours, theirs):
        """Runs a write in both engines, unless DuckDB refuses it."""
        if theirs and self.ask_duckdb(theirs, fetch=False) is None:
            self.tally["writes that DuckDB refused"] += 1
            return
        self.script.append(ours)
        self.star.execute(ours)

    def ask_duckdb(self, sql, fetch=True):
        timer = threading.Timer(2 if fetch else 20, self.duck.interrupt)
        timer.start()
        try:
            if not fetch:
                return self.duck.execute(sql)
            # Shrinking can leave no statement.
            return frame(self.duck.sql(sql).to_arrow_table()) if sql else None
        except duckdb.Error as error:
            self.tally["DuckDB: " + type(error).__name__] += 1
            if self.star.in_transaction:  # The error may have ended DuckDB's transaction.
                self.duck.execute("ROLLBACK")
                self.apply("ROLLBACK", None)
            return None
        finally:
            timer.cancel()

    def ask_starbit(self, query, setting, expected):
        """Returns how Starbit's answer differs from the expected one, or None."""
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            cursor = self.star.execute(f"{query.sql} SETTINGS {setting}")
            answer = frame(cursor.to_arrow())
        except starbit.Error as error:
            if ("nested_loop" in setting and isinstance(error, starbit.QueryCancelledError)) or (
                "memory_limit" in setting and "not enough memory" in str(error)
            ):
                self.tally["runs stopped by their own limit"] += 1
                return None
            return "an error: " + str(error).split("\n")[0]
        finally:
            faulthandler.cancel_dump_traceback_later()
        self.tally["runs"] += 1
        self.tally.update(
            f"runs with {name}"
            for name, count in cursor.stats.items()
            if count and name.endswith(("_uses", "_joins"))
        )
        return differ(answer, expected, query.ordered)

    def settings(self, query):
        """The default, and then others in random order, as many as the options ask for."""
        rng = self.rng
        others = [f"join_strategy = '{name}'" for name in STRATEGIES if query.pairs]
        if 0 < query.pairs <= 500:
            others.append("join_strategy = 'nested_loop', timeout = '200ms'")
        others += rng.sample(
            [
                "optimizer = 'off'",
                "use_bitmap_indexes = 'off'",
                "use_primary_index = 'off'",
                "threads = 3",
                f"memory_limit = '{rng.choice([8, 24])}MB'",
            ],
            2,
        )
        for count in (2, len(self.rules) // 4, len(self.rules) // 2):
            others.append(f"disabled_rules = '{', '.join(rng.sample(self.rules, count))}'")
        if query.pairs:
            switches = rng.sample(CLUSTERING_SWITCHES, rng.choice([1, 1, 2]))
            others.append(f"disabled_rules = '{', '.join(switches)}'")
        rng.shuffle(others)
        if query.shape == "summarized":
            others.insert(0, "disabled_rules = 'aggregate_indexes'")
        return ["join_strategy = 'auto'", *others][: self.options.settings]

    def check(self, seed):
        query = Query(self.schema, seed)
        settings = self.settings(query)
        expected = self.ask_duckdb(query.reference)
        if expected is None:
            self.tally[f"unanswered by DuckDB: {query.shape}"] += 1
            return
        self.tally["queries"] += 1
        self.tally["queries with rows"] += not expected.is_empty()
        failing = [s for s in settings if self.ask_starbit(query, s, expected)]
        if failing and self.is_duckdb_at_fault(query, failing):
            self.tally["queries that DuckDB answers alike only without its optimizer"] += 1
        elif failing:
            query, how = self.shrink(seed, query, failing[0])
            self.report(
                f"{query.sql} SETTINGS {failing[0]}",
                f"{how} (under {len(failing)} of {len(settings)} settings)",
            )

    def is_duckdb_at_fault(self, query, settings):
        self.duck.execute("PRAGMA disable_optimizer")
        expected = self.ask_duckdb(query.reference)
        self.duck.execute("PRAGMA enable_optimizer")
        return expected is not None and not any(
            self.ask_starbit(query, setting, expected) for setting in settings
        )

    def shrink(self, seed, query, setting):
        def fault(candidate):
            expected = self.ask_duckdb(candidate.reference)
            return expected is not None and self.ask_starbit(candidate, setting, expected)

        how, dropped, before = fault(query) or "a difference that did not repeat", frozenset(), None
        while dropped != before:
            before = dropped
            for part in reversed(range(query.parts)):
                smaller = Query(self.schema, seed, dropped | {part})
                if len(smaller.sql) < len(query.sql) and (found := fault(smaller)):
                    query, how, dropped = smaller, found, dropped | {part}
        return query, how

    def report(self, sql, how):
        self.tally["DIFFERENCES"] += 1
        self.options.out.mkdir(parents=True, exist_ok=True)
        path = self.options.out / f"{self.seed}-{self.tally['DIFFERENCES']}.sql"
        path.write_text("".join(f"{line};\n" for line in [*self.script, sql]))
        print(f"{path}: Starbit gives {how}\n  {sql}", flush=True)

    def sample(self):
        for table in self.schema.tables:
            step = (
                f" WHERE id % {table.rows // 60 + 1} = 0"
                if not table.key
                else " ORDER BY hash(k) LIMIT 60"
            )
            for column in table.columns:
                c = column.name
                column.samples = [
                    text
                    for (text,) in self.duck.execute(
                        f"SELECT v::VARCHAR FROM ((SELECT {c} AS v "
                        f"FROM {table.name}{step}) UNION ALL SELECT "
                        f"unnest([min({c}), max({c})]) FROM "
                        f"{table.name}) WHERE v IS NOT NULL ORDER BY v"
                    ).fetchall()
                ]

    def compare_tables(self):
        for table in self.schema.tables:
            sql = f"SELECT * FROM {table.name}"
            ours, theirs = self.star.execute(sql).to_arrow(), self.duck.sql(sql).to_arrow_table()
            if how := differ(frame(ours), frame(theirs), False):
                self.report(sql, how)
                return False
        return True

    def run(self):
        rng = self.rng
        for ours, theirs in self.schema.statements():
            self.apply(ours, theirs)
        for number, summary in enumerate(self.schema.summaries):
            self.apply(summary.create(f"summary{number}", rng), None)
        self.sample()
        if not self.compare_tables():
            return
        number = 0
        while self.tally["queries"] < self.options.count and number < 2 * self.options.count:
            if number and number % QUERIES_BETWEEN_WRITES == 0:
                # No index is rebuilt inside a transaction, so there any share of it can be stale.
                begin, end = rng.random() < 0.4, rng.choice(["COMMIT", "COMMIT", "ROLLBACK"])
                reopen = rng.random() < 0.1
                if self.star.in_transaction:
                    self.apply(end, end)
                if reopen:
                    self.reopen()
                if begin:
                    self.apply("BEGIN", "BEGIN")
                for n in range(rng.randint(1, 4)):
                    ours, theirs = Writes(self.schema, rng.getrandbits(48)).write(
                        400_000 + (number // QUERIES_BETWEEN_WRITES * 4 + n) * 9000
                    )
                    if "OPTIMIZE" not in ours or not self.star.in_transaction:
                        self.tally["writes"] += 1
                        self.apply(ours, theirs)
            self.check(rng.getrandbits(48))
            number += 1
        if self.compare_tables() and (problems := self.star.check()):
            self.report("SELECT 'now run starbit check'", str(problems))
