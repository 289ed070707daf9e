from dataclasses import replace

from driver import star
from driver.lab import Lab
from driver.workload import Workload, lead


def change(_: Lab, table: star.Table) -> star.Table:
    keys = star.FOREIGN_KEYS if table.name == star.FACTS else {table.sort_key: table.name}
    return replace(
        table,
        columns=table.columns | dict.fromkeys(keys, "VARCHAR"),
        expressions={key: f"'{owner}-' || CAST({key} AS VARCHAR)" for key, owner in keys.items()},
    )


WORKLOAD = Workload(
    "string-keys",
    "SSB with string keys",
    "All four keys are text, such as `customer-17`.",
    lambda lab: lab.compare(lab.contenders(star.derived("string-keys", change)), star.queries(lab)),
    "10 times",
    lambda figures: lead(figures, mean=10),
)
