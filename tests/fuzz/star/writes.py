"""Random writes to the facts and dimensions."""

import dataclasses
import re

from star.schema import names
from star.sources import Sources


class Writes(Sources):
    def move_in_hierarchy(self):
        """Makes some rows stale in the index of a level, perhaps with a value that it lacks."""
        table = self.rng.choice(self.schema.hierarchies)[-1].table
        level = self.rng.choice(table.levels)
        new = {"int": "1000", "text": "'new'", "date": "DATE '1900-01-01'"}[level.family]
        value = self.rng.choice([self.constant(level, True)] * 2 + [new, "NULL"])
        keys = ", ".join(self.constant(table.key[0], True) for _ in range(self.rng.choice([1, 3])))
        return f"UPDATE {table.name} SET {level.name} = {value} WHERE k IN ({keys})"

    def recluster(self):
        table = self.rng.choice([self.schema.fact] * 12 + self.schema.tables)
        if self.chance(0.1):
            return f"ALTER TABLE {table.name} CLUSTER BY ()"
        optimize = self.maybe(0.7, f"; OPTIMIZE TABLE {table.name}")
        return self.schema.clustering(table, self.rng) + optimize

    def merge(self, table, rows, column):
        own, new, name = [(table.name, table)], [("n", table)], column.name
        actions = [
            self.maybe(0.3, f"WHEN MATCHED AND {self.test(own + new)} THEN DELETE"),
            self.maybe(0.7, f"WHEN MATCHED THEN UPDATE SET {name} = n.{name}"),
            f"WHEN NOT MATCHED{self.maybe(0.3, ' AND ' + self.test(new))} THEN INSERT",
            self.maybe(
                0.2,
                f"WHEN NOT MATCHED BY SOURCE AND {self.test(own)} THEN UPDATE SET {name} = NULL",
            ),
        ]
        on = " AND ".join(f"n.{c.name} = {table.name}.{c.name}" for c in table.key)
        return f"MERGE INTO {table.name} USING ({rows}) n ON {on} {' '.join(actions)}"

    def write(self, start):
        """Returns a write as a (for Starbit, for DuckDB) pair. `start` is an unused row number."""
        rng, schema = self.rng, self.schema
        if self.chance(0.15):
            return (self.move_in_hierarchy(),) * 2
        if self.chance(0.08):
            return self.recluster(), None
        table = rng.choice(
            schema.dimensions * 2 + [schema.fact] * 6 + [schema.other, schema.history]
        )
        name, own, kind = table.name, [(table.name, table)], rng.random()
        column = rng.choice([c for c in table.columns[1:] if c not in table.key])
        first, share = table.columns[0], rng.choice([2, 10, 100, 1000])
        few = (
            f"{name}.id % {share * 3} = {rng.randrange(6)}"
            if not table.key
            else (
                f"{name}.k IN "
                f"({', '.join(self.constant(first, True) for _ in range(rng.choice([1, 2, 12])))})"
            )
        )
        if kind < 0.05:
            return f"OPTIMIZE TABLE {name}", None
        if kind < 0.12 and not table.key:
            _, keys, target = rng.choice(table.links)
            where = self.where(
                [("d", target)],
                1,
                subqueries=False,
                given=[few]
                + [
                    f"{name}.{fk.name} = d.{pk.name}"
                    for fk, pk in zip(keys, target.key, strict=False)
                ],
            )
            return (
                rng.choice(
                    [
                        f"DELETE FROM {name} USING {target.name} d{where}",
                        f"UPDATE {name} SET {column.name} = NULL FROM {target.name} d{where}",
                    ]
                ),
            ) * 2
        if kind < 0.12:  # Swaps two keys.
            a, b = self.constant(first, True), self.constant(first, True)
            return (
                f"UPDATE {name} SET k = CASE k WHEN {a} THEN {b} ELSE {a} END "
                f"WHERE k IN ({a}, {b}) AND {a} <> {b}",
            ) * 2
        if kind < 0.3:
            if not table.key and self.chance(0.3):
                low = rng.randrange(table.rows)
                few = f"id BETWEEN {low} AND {low + table.rows // rng.choice([10, 100])}"
            elif table.key and table.rows < 50:
                few = f"k = {self.constant(first, True)}"
            return (f"DELETE FROM {name}{self.where(own, 0, 0, 1, given=[few])}",) * 2
        if kind < 0.7:
            where = (
                self.where(own, 1)
                if table.key and self.chance(0.3)
                else self.where(own, 0, 0, 1, given=[few])
            )
            return (f"UPDATE {name} SET {column.name} = {self.constant(column, True)}{where}",) * 2
        if not table.key:
            count = rng.choice([1, 100, min(table.rows // 4, 9000)])
            return (f"INSERT INTO {name} {table.select(start, start + count)}",) * 2
        # Replaces rows, brings deleted ones back and adopts orphans.
        shift = rng.randint(0, 5)
        moved = [
            c
            if c in table.key
            else dataclasses.replace(c, formula=re.sub(r"\bi\b", f"(i + {shift})", c.formula))
            for c in table.columns
        ]
        rows = dataclasses.replace(table, columns=moved).select(
            0,
            table.rows + table.rows // 10 + 1,
            f"i % {min(share, table.rows)} = {rng.randrange(2)}",
        )
        if share == 2 and table.rows < 5000:
            # A dimension keeps its key only for a join index, and the writes rely on it.
            replace = f"CREATE OR REPLACE TABLE {name} PRIMARY KEY ({names(table.key)}) AS"
            return (
                f"{rng.choice([f'INSERT OVERWRITE {name}', replace])} {rows}",
                f"DELETE FROM {name}; INSERT INTO {name} {rows}",
            )
        if self.chance(0.5):
            return (self.merge(table, rows, column),) * 2
        same = " AND ".join(f"n.{c.name} = {name}.{c.name}" for c in table.key)
        return (
            f"INSERT OR REPLACE INTO {name} {rows}",
            f"DELETE FROM {name} USING ({rows}) n WHERE {same}; INSERT INTO {name} {rows}",
        )
