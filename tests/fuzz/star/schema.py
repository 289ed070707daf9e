"""A random snowflake schema with its rows and indexes.

Each column is a formula of the row number i, so the same statement fills both engines.
"""

import collections
import dataclasses

INTEGERS = {
    name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for name, bits in {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64}.items()
}
INTEGERS |= {"U" + name: (0, high - low) for name, (low, high) in INTEGERS.items()}
DECIMALS = [(4, 1), (9, 2), (15, 2), (18, 4), (30, 6)]
LONG_PREFIX = "a prefix that is longer than the bound of a granule "
NUMBERS = ("int", "decimal", "float")
UUID_OF = "CAST(md5(CAST({} AS VARCHAR)) AS UUID)"
# For each of these families, its type and a formula of a number.
PLAIN_FAMILIES = {
    "clock": ("TIME", "TIME '23:00:00' + to_seconds({})"),
    "zoned": ("TIMESTAMPTZ", "TIMESTAMPTZ '2021-03-27 23:00:00+00' + to_minutes({})"),
    "uuid": ("UUID", UUID_OF),
    "blob": ("BLOB", "unhex(hex({} * 251))"),
    "json": ("JSON", "json_object('a', {0} % 7, 'b', json_array('v' || {0}, NULL))"),
}


@dataclasses.dataclass
class Column:
    name: str
    type: str
    family: str
    formula: str
    small: bool = False  # arithmetic on it cannot overflow
    indexed: bool = False
    is_measure: bool = False
    samples: list = dataclasses.field(default_factory=list)  # some of its values, as text


@dataclasses.dataclass
class Table:
    name: str
    rows: int
    key: list = dataclasses.field(default_factory=list)
    order: list = dataclasses.field(default_factory=list)  # the columns of its sort key
    columns: list = dataclasses.field(default_factory=list)
    links: list = dataclasses.field(default_factory=list)  # (role, foreign key columns, Table)
    key_formulas: list = dataclasses.field(default_factory=list)  # with {} for the row number
    levels: list = dataclasses.field(default_factory=list)  # a hierarchy's columns, coarsest first
    join_indexes: list = dataclasses.field(default_factory=list)  # their names

    def select(self, start, stop, where=""):
        items = ", ".join(f"CAST({c.formula} AS {c.type}) AS {c.name}" for c in self.columns)
        return f"SELECT {items} FROM range({start}, {stop}) t(i){where and ' WHERE ' + where}"


class Schema:
    def __init__(self, rng, rows):
        """The large fact has so many rows, and the other tables are in proportion."""
        self.rng = rng
        pick = rng.choice
        region = self.dimension("region", pick([3, 8, 40]), "int")
        city = self.dimension("city", pick([30, 250, 1000]), pick(["int", "int", "text"]), region)
        cust = self.dimension("cust", min(rows, pick([200, 3000, 20000, 90000])), "int", city)
        prod = self.dimension(
            "prod", min(rows, pick([60, 300, 9000])), pick(["int", "text", "decimal", "uuid"])
        )
        cal = self.dimension("cal", pick([20, 400, 2500]), pick(["date", "int", "pair"]))
        self.dimensions = [region, city, cust, prod, cal]
        self.fact = self.make_fact(
            "f", rows, 12, [("cust", cust), ("prod", prod), ("cal", cal), ("ship", cal)]
        )
        self.other = self.make_fact(
            "g", min(rows // 2, pick([500, 5000, 70_000])), 6, [("cust", cust), ("prod", prod)]
        )
        self.history = self.make_history(*pick([("cust", cust), ("prod", prod)]))
        self.tables = [*self.dimensions, self.fact, self.other, self.history]
        # The chains of joins from the large fact whose last table's levels all get join indexes.
        self.hierarchies = rng.sample([p for p in paths(self.fact) if p[-1].table.rows > 50], 2)
        self.summaries = []  # Its aggregate indexes, which a round draws.

    def noise(self):
        a, b, c = (self.rng.randint(1, 99_999) for _ in range(3))
        return f"((i * i * {a} + i * {b} + {c}) % 1000003)"

    def code(self, count, rows):
        """A formula with values from 0 to count - 1, in a shape that encodings react to."""
        rng, noise = self.rng, self.noise
        return (
            "("
            + rng.choice(
                [
                    f"{noise()} % {count}",
                    f"{noise()} % {count}",
                    f"{noise()} % {count}",
                    f"({noise()} % {count}) * ({noise()} % {count}) // {count}",
                    f"CASE WHEN {noise()} % 100 < "
                    f"{rng.choice([50, 90, 99])} THEN {rng.randrange(count)} "
                    f"ELSE {noise()} % {count} END",
                    f"(i * {count} // {rows}) % {count}",
                    f"(i * {count} // {rows} + {noise()} % 5) % {count}",
                    f"(i // {max(1, rows // rng.choice([9, 40, 300, 20_000]))}) % {count}",
                    (
                        f"{noise()} % (CASE WHEN i < {rows // 2} "
                        f"THEN {min(3, count)} ELSE {count} END)"
                    ),
                ]
            )
            + ")"
        )

    def with_nulls(self, formula, rows):
        start = self.rng.randrange(rows)
        when = self.rng.choice(
            [
                None,
                None,
                None,
                f"{self.noise()} % 30 = 0",
                f"{self.noise()} % 2 = 0",
                f"i BETWEEN {start} AND {start + rows // 3}",
                f"i = {start}",
            ]
        )
        return f"CASE WHEN {when} THEN NULL ELSE {formula} END" if when else formula

    def with_outliers(self, formula, type_, values):
        noise, period = self.noise(), self.rng.choice([13, 997, 30_011])
        cases = " ".join(f"WHEN {n} THEN CAST('{v}' AS {type_})" for n, v in enumerate(values))
        return f"CASE {noise} % {period} {cases} ELSE CAST({formula} AS {type_}) END"

    def spread(self, type_, count):
        """Lays `count` integers over a type: densely or not, round zero or at an end."""
        low, high = INTEGERS[type_]
        widest = (high - low) // count
        step = min(widest, self.rng.choice([1, 1, 1, 3, 1000, widest]))
        span = step * (count - 1)
        start = self.rng.choice([0, 0, 1, -span // 2, low, high - span])
        start = max(low, min(start, high - span))
        return f"(CAST({{}} AS HUGEINT) * {step} + {start})", max(abs(start), abs(start + span))

    def attribute(self, name, rows, family):
        rng = self.rng
        count = rng.choice([1, 2, 5, 7, 25, 100, 255, 257, 3000, 70_000, 1_000_000])
        outliers, small = [], False
        if family == "int":
            type_ = rng.choice(list(INTEGERS) + ["INTEGER", "BIGINT"] * 2)
            count = min(count, INTEGERS[type_][1] - INTEGERS[type_][0] + 1)
            template, largest = self.spread(type_, count)
            outliers, small = INTEGERS[type_], largest < 2**31
        elif family == "decimal":
            digits, scale = rng.choice(DECIMALS)
            type_, count = f"DECIMAL({digits},{scale})", min(count, 10 ** (digits - 1))
            step = rng.choice([1, 5, 10**digits // count // 2])
            template = (
                f"CAST(CAST({{}} - {rng.choice([0, count // 2])} AS HUGEINT) * {step} "
                f"AS DECIMAL(31,0)) * {10**-scale:.{scale}f}"
            )
            largest = "9" * (digits - scale) + "." + "9" * scale
            outliers, small = [largest, "-" + largest], digits <= 9
        elif family == "float":  # Quarters, so that a sum is exact in any order.
            type_, template = (
                rng.choice(["DOUBLE", "DOUBLE", "FLOAT"]),
                f"({{}} - {count // 3}) / 4",
            )
            outliers = rng.sample(["nan", "inf", "-inf", "-0.0"], 3)
        elif family == "date":
            type_, template = (
                "DATE",
                f"DATE '{rng.choice([1969, 2020])}-12-20' + CAST({{}} AS INTEGER)",
            )
            outliers, small = ["0001-01-01", "9999-12-31"], True
        elif family == "timestamp":
            unit = rng.choice(["microseconds", "seconds", "hours"])
            type_ = "TIMESTAMP"
            template = f"TIMESTAMP '{rng.choice([1969, 2020])}-12-31 23:59:58' + to_{unit}({{}})"
            outliers = ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999"]
            small = True
        elif family == "text":
            type_ = "VARCHAR"
            template = rng.choice(
                [
                    "'v' || {}",
                    "CAST({} AS VARCHAR)",
                    "{} || 'ø%'",
                    "'twelve bytes' || {}",
                    f"'{LONG_PREFIX}' || {{}}",
                    "repeat('ab', {} % 9)",
                ]
            )
            outliers = ["", " ", "\U0010ffff", "v", LONG_PREFIX]
        elif family in PLAIN_FAMILIES:
            type_, template = PLAIN_FAMILIES[family]
        else:
            type_, template = "BOOLEAN", "{} % 2 = 0"
        formula = template.format(self.code(count, rows))
        if outliers and rng.random() < 0.3:
            formula, small = (
                self.with_outliers(formula, type_, outliers),
                small and family == "decimal",
            )
        return Column(name, type_, family, self.with_nulls(formula, rows), small)

    def add_attributes(self, table, count):
        extra = [
            "int",
            "int",
            "int",
            "decimal",
            "decimal",
            "float",
            "date",
            "timestamp",
            "text",
            "text",
            "bool",
            *self.rng.sample(sorted(PLAIN_FAMILIES), 3),
        ]
        for n, family in enumerate(["int", "text", *self.rng.sample(extra, count - 2)]):
            table.columns.append(self.attribute(f"{family[:2]}{n}", table.rows, family))

    def add_levels(self, table):
        """Once facts are clustered by the coarse level, the fine one's index keeps outlines."""
        rng = self.rng
        coarse, fanout = rng.choice([5, 8, 12]), rng.choice([3, 6, 10])
        fine = f"({self.noise()} % {coarse * fanout})"
        for name, code in (("coarse", f"({fine} // {fanout})"), ("fine", fine)):
            type_, family, formula = rng.choice(
                [
                    ("INTEGER", "int", f"{code} * 3 - 7"),
                    ("VARCHAR", "text", f"'level ' || {code}"),
                    ("DATE", "date", f"DATE '1969-12-20' + CAST({code} AS INTEGER)"),
                ]
            )
            formula = self.with_nulls(formula, table.rows) if rng.random() < 0.5 else formula
            table.levels.append(Column(name, type_, family, formula, small=family != "text"))
        table.columns += table.levels

    def link(self, table, role, target):
        count = target.rows + self.rng.choice(
            [0, 0, 1 + target.rows // 10]
        )  # The excess are orphans.
        code, keys = self.code(count, table.rows), []
        for key, template in zip(target.key, target.key_formulas, strict=False):
            type_, formula = key.type, template.format(code)
            if type_ in INTEGERS and self.rng.random() < 0.3:
                type_ = "BIGINT" if type_ != "UBIGINT" else type_
                formula = self.with_outliers(formula, type_, INTEGERS[type_])
            keys.append(
                Column(
                    f"{role}_{key.name}", type_, key.family, self.with_nulls(formula, table.rows)
                )
            )
        table.columns += keys
        table.links.append((role, keys, target))

    def dimension(self, name, rows, kind, parent=None):
        room = rows * 2 + 10
        if kind == "int":
            type_ = self.rng.choice([t for t, (low, high) in INTEGERS.items() if high - low > room])
            keys = [("k", type_, self.spread(type_, room)[0])]
        elif kind == "pair":
            kind, keys = "int", [("k", "INTEGER", "{} // 7"), ("k2", "SMALLINT", "{} % 7 - 3")]
        else:
            keys = [
                {
                    "text": (
                        "k",
                        "VARCHAR",
                        self.rng.choice(["'k' || {}", f"'{LONG_PREFIX}' || {{}}"]),
                    ),
                    "uuid": ("k", "UUID", UUID_OF),
                    "decimal": ("k", "DECIMAL(12,2)", "CAST({} AS INTEGER) * 0.25 - 3"),
                    "date": ("k", "DATE", "DATE '1969-12-25' + CAST({} AS INTEGER)"),
                }[kind]
            ]
        table = Table(name, rows, key_formulas=[template for _, _, template in keys])
        table.key = [Column(n, type_, kind, template.format("i")) for n, type_, template in keys]
        table.columns += table.key
        if parent:
            self.link(table, parent.name, parent)
        self.add_attributes(table, 6)
        self.add_levels(table)
        return table

    def make_fact(self, name, rows, attributes, links):
        table = Table(name, rows, columns=[Column("id", "INTEGER", "int", "i", small=True)])
        for role, target in links:
            self.link(table, role, target)
        self.add_attributes(table, attributes)
        table.columns += [self.measure(f"m{n}", rows) for n in range(3)]
        return table

    def measure(self, name, rows):
        """Numbers that just fill, or just exceed, the lanes in which a sum might be computed."""
        rng = self.rng
        top = 2 ** rng.choice([3, 4, 7, 8, 11, 15, 16, 20, 24, 31, 32, 47]) - rng.choice([0, 1, 1])
        near = f"({top} - {self.code(rng.choice([1, 2, 7, min(top, 999)]), rows)})"
        value = rng.choice([near, near, f"-{near}", f"{near} * ({self.noise()} % 3 - 1)"])
        if rng.random() < 0.3:
            type_ = f"DECIMAL({len(str(top)) + 2},2)"
            family, value = "decimal", f"CAST({value} AS DECIMAL(18,0)) * 0.01"
        else:
            family, type_ = "int", "INTEGER" if top < 2**31 else "BIGINT"
        formula = self.with_nulls(value, rows) if rng.random() < 0.4 else value
        return Column(name, type_, family, formula, small=top < 2**24, is_measure=True)

    def make_history(self, role, target):
        """Versions of a dimension's rows, each valid for a range of the fact's ids.

        The ranges of one key may meet, leave gaps, overlap, be empty or have no end.
        """
        rng, versions = self.rng, self.rng.choice([1, 3, 3, 12])
        keys = min(target.rows, 20_000 // versions)
        table = Table(
            "h", keys * versions, columns=[Column("id", "INTEGER", "int", "i", small=True)]
        )
        key, template = target.key[0], target.key_formulas[0]
        foreign = Column(f"{role}_k", key.type, key.family, template.format(f"(i // {versions})"))
        table.links.append((role, [foreign], target))
        width = self.fact.rows // versions
        start = f"(i % {versions} * {width} + i // {versions} % 50)"
        slack = rng.choice(
            ["0", "0", f"{self.noise()} % 200 - 100", f"{self.noise()} % {3 * width} - {width}"]
        )
        end = f"CASE WHEN (i + 1) % {versions} <> 0 THEN {start} + {width} + {slack} END"
        table.columns += [
            foreign,
            Column("since", "INTEGER", "int", self.with_nulls(start, table.rows), small=True),
            Column("until", "INTEGER", "int", end, small=True),
        ]
        self.add_attributes(table, 3)
        return table

    def statements(self):
        """Yields (for Starbit, for DuckDB) pairs that build the database."""
        rng = self.rng
        indexes = [(sql, None) for fact in (self.fact, self.other) for sql in self.indexes(fact)]
        clustered = [t for t in self.tables if rng.random() < (0.7 if t is self.fact else 0.15)]
        indexes += [(self.clustering(table, rng), None) for table in clustered]
        for table in self.tables:
            plain = (
                f"CREATE TABLE {table.name} "
                f"({', '.join(f'{c.name} {c.type}' for c in table.columns)})"
            )
            clauses = f" PRIMARY KEY ({names(table.key)})" if table.key else ""
            if rng.random() < (0.2 if table.key else 0.8):
                table.order = rng.sample(table.columns, rng.randint(1, 2))
                clauses += f" ORDER BY ({names(table.order)})"
            if not table.key and rng.random() < 0.25:
                clauses += " PARTITION BY " + rng.choice([f"id // {table.rows // 2 + 9}", "id % 2"])
            yield plain + clauses, plain
        early = rng.random() < 0.5
        yield from indexes if early else []
        for table in self.tables:
            holes = rng.choice(["", "", "i % 11 <> 3"]) if table.key else ""
            cuts = sorted(rng.sample(range(1, table.rows), rng.choice([0, 0, 1, 2])))
            for start, stop in zip([0, *cuts], [*cuts, table.rows], strict=False):
                yield (f"INSERT INTO {table.name} {table.select(start, stop, holes)}",) * 2
        yield from [] if early else indexes
        for table in clustered:
            if not early or rng.random() < 0.5:
                yield f"OPTIMIZE TABLE {table.name}", None

    def clustering(self, table, rng):
        """An ALTER TABLE with random keys. The large fact's mostly begin with coarse levels."""
        keys = []
        if table is self.fact and rng.random() < 0.85:
            leading = rng.sample(self.hierarchies, rng.choice([1, 1, 2]))
            keys = [f"f_{path[-1].alias}_by_coarse" for path in leading]
        for _ in range(rng.choice([0, 0, 0, 1]) if keys else rng.choice([1, 2, 3])):
            name = rng.choice(table.columns).name
            # The cast fails for most values.
            own = [name, name, f"{name} IS NULL", f"CAST(CAST({name} AS VARCHAR) AS TINYINT) + 1"]
            keys.append(rng.choice(rng.choice([own, table.join_indexes or own])))
        return f"ALTER TABLE {table.name} CLUSTER BY ({', '.join(dict.fromkeys(keys))})"

    def indexes(self, fact):
        rng = self.rng
        for table in [fact] + (self.dimensions if fact is self.fact else []):
            for column in table.columns:
                if rng.random() < (0.4 if table is fact else 0.1):
                    column.indexed = True
                    yield f"CREATE INDEX {table.name}_{column.name} ON {table.name} ({column.name})"
        for path in paths(fact):
            joins = " ".join(f"JOIN {step.table.name} {step.alias} ON {step.on}" for step in path)
            last = path[-1]
            columns = rng.sample(
                last.table.columns, rng.choice([0, 2, 3, 4] if fact is self.fact else [0, 1])
            )
            if any(last.on == chosen[-1].on for chosen in self.hierarchies) and fact is self.fact:
                columns += [level for level in last.table.levels if level not in columns]
            for column in columns:
                column.indexed = True
                fact.join_indexes.append(f"{fact.name}_{last.alias}_by_{column.name}")
                yield (
                    f"CREATE JOIN INDEX {fact.join_indexes[-1]} ON {fact.name} "
                    f"({last.alias}.{column.name}) FROM {fact.name} {joins}"
                )


Step = collections.namedtuple("Step", "alias table on pairs")


def names(columns):
    return ", ".join(column.name for column in columns)


def paths(table, alias=None, tag=""):
    """Yields each chain of joins that starts at a table."""
    for role, keys, target in table.links:
        pairs = [
            (f"{alias or table.name}.{fk.name}", f"{role}{tag}.{pk.name}")
            for fk, pk in zip(keys, target.key, strict=False)
        ]
        step = Step(role + tag, target, " AND ".join(f"{a} = {b}" for a, b in pairs), pairs)
        yield [step]
        for rest in paths(target, step.alias, tag):
            yield [step, *rest]
