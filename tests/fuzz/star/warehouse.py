"""Recursion, ASOF joins, pivots, unions by name, and volatile calls."""

from star.shapes import Shapes


class Warehouse(Shapes):
    def as_of(self):
        """Versions that start together are tied, so only their start is asked for."""
        rng, history = self.rng, self.schema.history
        key = history.links[0][1][0].name
        self.pairs += history.rows
        on = self.maybe(0.8, f"f.{key} = h.{key} AND ")
        on += f"f.id {rng.choice(['>=', '>=', '>', '<', '<='])} h.since"
        source = self.derived(history) if self.chance(0.3) else "h"
        kind = rng.choice(["", "LEFT "])
        where = self.where([("f", self.schema.fact)], 0, 0, 1)
        return f"SELECT f.id, h.since FROM f ASOF {kind}JOIN {source} h ON {on}{where}"

    def recursive(self):
        """Each round goes from a fact to later ones, and perhaps joins their dimensions."""
        rng = self.rng
        rest, scope = self.lookups(0, 0, 1)
        fanout, limit = rng.choice([(2, 30), (3, 5), (40, 3)])
        term = self.term(scope[:1], 1).sql
        step = rng.choice([f"f.id // {fanout} = t.id", f"f.id = t.id + {fanout}"])
        where = self.where(scope, 0, 0, 1, given=[f"n < {limit}"], subqueries=False)
        self.pairs += self.schema.fact.rows
        tree = (
            f"WITH RECURSIVE t AS (SELECT f.id, 0 AS n, {term} AS v FROM f WHERE f.id IN (1, 2, 7) "
            f"UNION {rng.choice(['ALL', ''])} SELECT f.id, n + 1, {rng.choice([term, 'v'])} "
            f"{rest} JOIN t ON {step}{where})"
        )
        return f"{tree} " + rng.choice(
            [
                "SELECT * FROM t",
                "SELECT n, count(*), min(v) FROM t WHERE id % 2 = 0 GROUP BY n",
                "SELECT count(*), max(a.v) FROM t a JOIN t b ON a.id = b.id + 1",
            ]
        )

    def pivoted(self):
        rest, scope = self.lookups(0, 1, 2)
        key, column = self.column(scope, ["int", "text"])
        number = self.column(scope, ["int"], small=True)[0]
        rows = (
            f"SELECT {self.term(scope).sql} AS g, {key} AS k, {number} AS n "
            f"{rest}{self.where(scope, 0, 1, subqueries=False)}"
        )
        values = ", ".join(f"'{text}'" for text in dict.fromkeys(column.samples[::7] or ["0"]))
        calls = self.rng.choice(["sum(n)", "count(n) AS a, max(n) AS b"])
        return f"SELECT * FROM ({rows}) PIVOT ({calls} FOR k IN ({values}))"

    def unpivoted(self):
        rest, scope = self.lookups(0, 1)
        items = ", ".join(
            f"CAST({self.column(scope, ['int'], small=True)[0]} AS BIGINT) AS {name}"
            for name in "abc"
        )
        rows = f"SELECT f.id, {items} {rest}{self.where(scope, 0, 1)}"
        nulls = self.maybe(0.3, "INCLUDE NULLS ")
        where = self.maybe(0.4, " WHERE label <> 'b' AND n > 2")
        return f"SELECT * FROM ({rows}) UNPIVOT {nulls}(n FOR label IN (a, b, c)){where}"

    def stacked_by_name(self):
        def rows(table):
            own = [("t", table)]
            items = ["t.id", "t.prod_k", f"{self.term(own).sql} AS {table.name}_value"]
            chosen = ", ".join(self.rng.sample(items, self.rng.choice([2, 3])))
            return f"SELECT {chosen} FROM {table.name} t{self.where(own, 0, 1)}"

        union = f"UNION {self.maybe(0.7, 'ALL ')}BY NAME"
        return f"{rows(self.schema.fact)} {union} {rows(self.schema.other)}"

    def drawn(self):
        """No rule may make two rows share a random value, or one row have two."""
        rest, scope = self.star(tag="")
        call = self.rng.choice(["random()", "uuid()"])
        rows = f"WITH t AS (SELECT {call} AS r, {self.term(scope).sql} AS v {rest})"
        return f"{rows} " + self.rng.choice(
            [
                "SELECT count(DISTINCT r), count(v) FROM t WHERE r = r",
                "SELECT count(*) FROM t a JOIN t b USING (r)",
            ]
        )
