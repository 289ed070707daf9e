"""Aggregate indexes on the large fact, and queries that they can nearly or wholly answer."""

import dataclasses

from star.scalars import Term
from star.schema import NUMBERS
from star.shapes import Shapes

TIMES = ("date", "timestamp")
TIME_KEYS = [
    "date_trunc('month', {0})", "date_trunc('week', {0})", "date_trunc('year', {0})",
    "year({0}), month({0})", "CAST({0} AS DATE)", "strftime({0}, '%Y-%m')",
]  # fmt: skip


@dataclasses.dataclass
class Summary:
    """Its keys are the coarse levels at the ends of `chains`, and `own`, or their periods."""

    chains: list
    own: list
    measured: list

    @classmethod
    def draw(cls, schema, rng):
        columns = schema.fact.columns[1:]
        times = [c for c in columns if c.family in TIMES]
        own = rng.sample(rng.choice([times or columns, columns]), rng.choice([0, 1, 1]))
        numbers = [c for c in columns if c.family in NUMBERS]
        measured = [*rng.sample(numbers, 2), rng.choice(columns)]
        return cls(rng.sample(schema.hierarchies, rng.choice([0, 1, 1, 2])), own, measured)

    def steps(self):
        return {step.alias: step for path in self.chains for step in path}.values()

    def create(self, name, rng):
        items = [f"{path[-1].alias}.{path[-1].table.levels[0].name}" for path in self.chains]
        for column in self.own:
            template = rng.choice(TIME_KEYS) if column.family in TIMES else "{}"
            items.append(template.format(f"f.{column.name}"))
        for column in self.measured:
            calls = ["min", "max", "sum" if column.family in NUMBERS else "count"]
            items += [f"{call}(f.{column.name})" for call in calls]
        joins = "".join(f" JOIN {s.table.name} {s.alias} ON {s.on}" for s in self.steps())
        select = f"SELECT {', '.join(items)} FROM f{joins} GROUP BY ALL"
        return f"CREATE AGGREGATE INDEX {name} ON f AS {select}"


class Summaries(Shapes):
    def summarized(self):
        rng = self.rng
        index = rng.choice(self.schema.summaries)
        chains = [path for path in index.chains if self.chance(0.8)]
        joins, _ = self.along(dataclasses.replace(index, chains=chains).steps(), 0.4)
        ends = [path[-1] for path in chains]
        keyed = [(s.alias, dataclasses.replace(s.table, columns=s.table.levels[:1])) for s in ends]
        keyed += [("f", dataclasses.replace(self.schema.fact, columns=[c])) for c in index.own]

        def key():
            alias, table = rng.choice(keyed)
            column = table.columns[0]
            sql = f"{alias}.{column.name}"
            if alias == "f" and column.family in TIMES and self.chance(0.7):
                return Term(f"{rng.choice(['year', 'quarter', 'month', 'week'])}({sql})", "int")
            function = self.functions(column) if self.chance(0.4) else Term("{}", column.family)
            return function._replace(sql=function.sql.format(sql))

        def condition():
            alias, table = rng.choice(keyed)
            column = table.columns[0]
            if alias != "f" or column.family not in TIMES or self.chance(0.3):
                return self.predicate(keyed, 1, False)
            unit = rng.choice(["month", "year", "week"])
            start = f"CAST(date_trunc('{unit}', {self.constant(column, True)}) AS DATE)"
            operator = rng.choice(["<", ">=", "<=", ">"])
            return f"f.{column.name} {operator} {start} - {rng.choice([0, 1])}"

        def call():
            column = rng.choice(index.measured)
            sql = f"f.{column.name}"
            options = [Term("count(*)", "int"), Term(f"count({sql})", "int")]
            options += [Term(f"{name}({sql})", column.family) for name in ("min", "max")]
            if column.family in NUMBERS:
                options += [Term(f"sum({sql})", column.family)] * 3
                options += [Term(f"avg({sql})", "float", False)]
            chosen = rng.choice(options)
            if keyed and self.chance(0.1):
                return Term(f"count(DISTINCT {key().sql})", "int")
            if keyed and self.chance(0.15):
                return chosen._replace(sql=f"{chosen.sql} FILTER (WHERE {condition()})")
            return chosen

        keys = self.several(key, 0, 1, 1, 2) if keyed else []
        given = self.several(condition, 0, 0, 1, 2) if keyed else []
        where = " WHERE " + " AND ".join(given) if given else ""
        return self.totals(keys, self.several(call, 1, 2, 3), f"FROM f{joins}{where}")
