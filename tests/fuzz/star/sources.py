"""Random predicates, subqueries and FROM clauses."""

from star.scalars import Scalars
from star.schema import names, paths


class Sources(Scalars):
    def predicate(self, scope, depth=2, subqueries=True):
        kind = self.rng.random()
        if depth and kind < 0.25:
            parts = self.several(
                lambda: self.predicate(scope, depth - 1, subqueries and depth > 1), 2, 2, 3
            )
            joined = self.rng.choice([" OR ", " OR ", " AND "]).join(parts) or "TRUE"
            return f"{self.maybe(0.2, 'NOT ')}({joined})"
        if depth and subqueries and kind < 0.37:
            return self.subquery(scope)
        return self.test(scope if self.chance(0.3) else [self.rng.choice(scope)])

    def where(self, scope, *counts, given=(), subqueries=True):
        parts = list(given) + self.several(
            lambda: self.predicate(scope, subqueries=subqueries), *counts
        )
        return " WHERE " + " AND ".join(parts) if parts else ""

    def related(self, scope):
        """Another table, and (outer, inner) pairs of columns that it may be matched on."""
        rng, inner = self.rng, "s" + self.tag()
        options = []
        for alias, table in scope:
            options += [
                (
                    target,
                    [
                        (f"{alias}.{a.name}", f"{inner}.{b.name}")
                        for a, b in zip(keys, target.key, strict=False)
                    ],
                )
                for _, keys, target in table.links
            ]
            options += [
                (
                    child,
                    [
                        (f"{alias}.{b.name}", f"{inner}.{a.name}")
                        for a, b in zip(keys, table.key, strict=False)
                    ],
                )
                for child in self.schema.tables
                for _, keys, target in child.links
                if target is table
            ]
        table, pairs = rng.choice(options)
        if self.chance(0.3):
            table, pairs = rng.choice([self.schema.other, table, rng.choice(scope)[1]]), []
            for _ in range(rng.choice([1, 1, 2])):
                sql, column = self.column([(inner, table)])
                outer = self.column(scope, [column.family])[0]
                pairs += [(outer, sql)] if outer else []
            pairs = pairs or [
                (self.column(scope, ["int"])[0], self.column([(inner, table)], ["int"])[0])
            ]
        self.pairs += table.rows
        return inner, table, pairs

    def subquery(self, scope):
        rng = self.rng
        inner, table, pairs = self.related(scope)
        own, source = [(inner, table)], f"FROM {table.name} {inner}"
        no, kind = rng.choice(["", "", "NOT "]), rng.random()
        matches = [f"{a} = {b}" for a, b in pairs]
        if kind < 0.4:
            where = self.where(own, 0, 1, 1, subqueries=self.chance(0.3))
            return f"{pairs[0][0]} {no}IN (SELECT {pairs[0][1]} {source}{where})"
        if kind < 0.75:
            return (
                f"{no}EXISTS (SELECT 1 {source}"
                f"{self.where(own, 0, 1, 1, given=matches, subqueries=False)})"
            )
        where = self.where(own, 0, 1, given=matches if self.chance(0.6) else [], subqueries=False)
        sql, column = self.column(own, ["int", "text"])
        outer, op = self.column(scope, [column.family])[0], rng.choice(["=", "<", ">=", "<>"])
        return rng.choice(
            [
                f"{outer} {op} (SELECT {rng.choice(['min', 'max'])}({sql}) {source}{where})",
                f"(SELECT count(*) {source}{where}) {op} {rng.choice([0, 1, 20])}",
            ]
        )

    def star(self, outer=0.25, tag=None):
        """Returns `FROM ... WHERE ...` over a fact and some of its dimensions, and the scope."""
        rng, tag = self.rng, self.tag() if tag is None else tag
        fact = self.schema.fact if self.chance(0.93) or not tag else self.schema.other
        scope, joins, given = [("f" + tag, fact)], [], []
        chosen = rng.sample(list(paths(fact, "f" + tag, tag)), rng.choice([0, 1, 1, 1, 2, 2, 3]))
        commas = self.chance(0.15)
        for step in {step.alias: step for path in chosen for step in path}.values():
            kind = rng.choice(["LEFT "] * 5 + ["RIGHT ", "FULL "]) if self.chance(outer) else ""
            source, own = step.table.name, [(step.alias, step.table)]
            if self.chance(0.15):
                source = self.derived(step.table)
            scope += own
            self.pairs += step.table.rows
            on = step.on + self.maybe(
                0.4 if kind else 0.1,
                " AND " + self.predicate(own if self.chance(0.7) else scope, 1, False),
            )
            joins.append(
                f", {source} {step.alias}"
                if commas
                else f" {self.maybe(1, kind)}JOIN {source} {step.alias} ON {on}"
            )
            given += [on] if commas else []
        if not commas and self.chance(0.2):
            joins.append(self.other_join(scope))
        base = self.derived(fact) if self.chance(0.05) else fact.name
        where = self.where(scope, 0, 1, 1, 1, 1, 2, 2, 3, given=given)
        return f"FROM {base} f{tag}{''.join(self.keep(joins))}{where}", scope

    def along(self, path, outer=0.2):
        """Returns the joins of a chain from `paths`, and the scope with the large fact."""
        self.pairs += sum(step.table.rows for step in path)
        joins = "".join(
            f" {self.maybe(outer, 'LEFT ')}JOIN {step.table.name} {step.alias} ON {step.on}"
            for step in path
        )
        return joins, [("f", self.schema.fact)] + [step[:2] for step in path]

    def lookups(self, *counts, outer=0.2):
        """Returns `FROM f` with joins to so many chains of dimensions, and the scope."""
        chains = self.rng.sample(list(paths(self.schema.fact)), self.rng.choice(counts))
        joins, scope = self.along({s.alias: s for path in chains for s in path}.values(), outer)
        return f"FROM f{joins}", scope

    def derived(self, table):
        own = [("d", table)]
        sql, column = self.column(own)
        change = f" REPLACE (coalesce({sql}, {self.constant(column, True)}) AS {column.name})"
        where = self.where(own, 0, 1, subqueries=False)
        return self.maybe(
            1, f"(SELECT *{self.maybe(0.4, change)} FROM {table.name} d{where})", table.name
        )

    def other_join(self, scope):
        """A join that is not along a key, and so is not absorbed by the scan."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.15:
            alias, region = "n" + self.tag(), self.schema.dimensions[0]
            sql, column = self.column([(alias, region)], ["int", "text"])
            on = f"{self.column(scope, [column.family])[0]} {rng.choice(['<', '>=', '<>'])} {sql}"
            scope.append((alias, region))
            return (
                f" {rng.choice(['', 'LEFT ', 'FULL '])}JOIN "
                "(SELECT * FROM region ORDER BY k LIMIT 3) "
                f"{alias} ON {on}"
            )
        inner, table, pairs = self.related(scope)
        own, equals = [(inner, table)], rng.choice(["=", "=", "=", "IS NOT DISTINCT FROM"])
        on = " AND ".join(f"({a} {equals} {b})" for a, b in pairs)
        if kind < 0.55:
            on += self.maybe(0.5, " AND " + self.test(own))
            return f" {rng.choice(['SEMI', 'ANTI'])} JOIN {table.name} {inner} ON {on}"
        unique = names(table.key) or "id"
        source = (
            f"(SELECT * FROM {table.name} {inner}{self.where(own, 0, 1, subqueries=False)} QUALIFY "
            "row_number() OVER (PARTITION BY "
            f"{', '.join(b for _, b in pairs)} ORDER BY {unique}) <= 2)"
        )
        scope += own
        return f" {rng.choice(['', '', 'LEFT ', 'RIGHT ', 'FULL '])}JOIN {source} {inner} ON {on}"
