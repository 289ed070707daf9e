from pathlib import Path

from driver.engines import Engine
from driver.figures import Figures
from driver.lab import DataSet, Lab
from driver.workload import Workload

OPTIONS = {"table_rows": 50_000_000, "memory_megabytes": 512}
# The group of tag t has the amounts 2t and 2t + 1.
QUERY = """SELECT count(*), sum(total), count(*) FILTER (total <> 4 * tag + 1) FROM (
    SELECT l.tag, sum(r.amount) AS total FROM left_rows l JOIN right_rows r ON l.id = r.id
    GROUP BY l.tag)"""


def fill(lab: Lab, engine: Engine) -> None:
    """Both tables have the same ids, far apart and in different orders. Two ids share a tag."""
    rows = lab.options.table_rows
    if rows % 2 != 0:
        raise OSError("--table-rows must be even")
    scrambled = "number * 2654435761 % 1099511627776"  # Odd, so no two numbers give one id.
    engine.prepare(f"""
        CREATE TABLE left_rows (id BIGINT, tag BIGINT) ORDER BY (tag);
        CREATE TABLE right_rows (id BIGINT, amount BIGINT) ORDER BY (id);
        INSERT INTO left_rows SELECT {scrambled}, number // 2 FROM numbers({rows});
        INSERT INTO right_rows SELECT {scrambled}, number FROM numbers({rows})""")


def place(lab: Lab, _: str) -> tuple[Path, Path]:
    path = lab.work_dir / f"tables-{lab.options.table_rows}"
    return path, path.with_suffix(".loaded")


TABLES = DataSet("two large tables", fill, place=place)


def measure(lab: Lab) -> Figures:
    rows, limit = lab.options.table_rows, f"{lab.options.memory_megabytes}MB"
    figures = Figures(["seconds", "resident, MB"], unit="")
    for name, options in {limit: [f"--set=memory_limit={limit}"], "default": []}.items():
        report = lab.starbit(TABLES).bench([QUERY], *options)
        [run], resident = report["runs"], report["peak_resident_bytes"] / 1e6
        if run.answer == [[str(rows // 2), str(rows * (rows - 1) // 2), "0"]]:
            figures.rows[f"limit: {name}"] = {"seconds": run.ms / 1000, "resident, MB": resident}
        else:
            figures.faults.append(f"Under the limit {name}: {run.error or run.answer}.")
    return figures


WORKLOAD = Workload(
    "spill",
    "A join that spills",
    "Two tables are joined on sparse keys and summed into groups of two rows, once under each "
    "`memory_limit`. The query checks every group's sum.",
    measure,
    peers=(),
    options=OPTIONS,
)
