"""Puts the retail dashboard into Superset's own database. Run it in Superset's environment."""

import json
import sys
from typing import Any

from superset.app import create_app

SLUG = "retail"


def metric(label: str, sql: str) -> dict[str, str]:
    return {"expressionType": "SQL", "label": label, "sqlExpression": sql}


REVENUE, LINES = metric("revenue", "SUM(qty * price)"), metric("sales", "COUNT(*)")


def table_by(column: str) -> dict[str, Any]:
    return {
        "viz_type": "table",
        "query_mode": "aggregate",
        "groupby": [column],
        "metrics": [REVENUE, LINES],
        "timeseries_limit_metric": REVENUE,
        "order_desc": True,
        "row_limit": 8,
        "show_cell_bars": True,
    }


# Each row of the page, with its height.
ROWS: list[tuple[int, dict[str, dict[str, Any]]]] = [
    (
        36,
        {
            "Sales": {"viz_type": "big_number_total", "metric": LINES, "y_axis_format": ",d"},
            "Revenue by month": {
                "viz_type": "echarts_timeseries_bar",
                "x_axis": "day",
                "time_grain_sqla": "P1M",
                "metrics": [REVENUE],
                "groupby": ["channel"],
                "stack": "Stack",
            },
            "Formats": {
                "viz_type": "pie",
                "groupby": ["format"],
                "metric": REVENUE,
                "show_legend": False,
            },
        },
    ),
    (
        48,
        {
            "Regions": table_by("region"),
            "Departments": table_by("department"),
            "Brands": table_by("brand"),
        },
    ),
]


def layout(chart_ids: dict[str, int]) -> dict[str, Any]:
    def node(name: str, children: list[str], parents: list[str], **meta: object) -> dict[str, Any]:
        kind = name.replace("_", "-").partition("-")[0]
        return {
            name: {"id": name, "type": kind, "children": children, "parents": parents, "meta": meta}
        }

    rows = [f"ROW-{i}" for i in range(len(ROWS))]
    nodes = (
        {"DASHBOARD_VERSION_KEY": "v2"}
        | node("ROOT_ID", ["GRID_ID"], [])
        | node("GRID_ID", rows, ["ROOT_ID"])
    )
    for row, (height, charts) in zip(rows, ROWS, strict=True):
        above = ["ROOT_ID", "GRID_ID"]
        nodes |= node(
            row,
            [f"CHART-{chart_ids[name]}" for name in charts],
            above,
            background="BACKGROUND_TRANSPARENT",
        )
        for name in charts:
            number = chart_ids[name]
            nodes |= node(
                f"CHART-{number}",
                [],
                [*above, row],
                chartId=number,
                width=4,
                height=height,
                sliceName=name,
            )
    return nodes


def create(database_path: str) -> None:
    # These need the application.
    from superset import db
    from superset.connectors.sqla.models import SqlaTable
    from superset.models.core import Database
    from superset.models.dashboard import Dashboard
    from superset.models.slice import Slice

    database = Database(
        database_name="Starbit", sqlalchemy_uri=f"starbit:///{database_path}?read_only=true"
    )
    sales = SqlaTable(table_name="sales", schema="main", database=database, main_dttm_col="day")
    db.session.add(sales)
    db.session.flush()
    sales.fetch_metadata()
    charts = [
        Slice(
            slice_name=name,
            viz_type=form["viz_type"],
            datasource_type="table",
            datasource_id=sales.id,
            params=json.dumps(form | {"datasource": f"{sales.id}__table"}),
        )
        for _, row in ROWS
        for name, form in row.items()
    ]
    db.session.add_all(charts)
    db.session.flush()
    db.session.add(
        Dashboard(
            dashboard_title="Retail",
            slug=SLUG,
            published=True,
            slices=charts,
            position_json=json.dumps(layout({chart.slice_name: chart.id for chart in charts})),
            json_metadata=json.dumps({"cross_filters_enabled": True}),
        )
    )
    db.session.commit()


def main(database_path: str, password: str) -> None:
    with create_app().test_request_context():
        from flask_migrate import upgrade
        from superset import appbuilder, security_manager

        upgrade()
        appbuilder.add_permissions(update_perms=True)
        security_manager.sync_role_definitions()
        role = security_manager.find_role("Admin")
        security_manager.add_user("admin", "Local", "Admin", "admin@localhost", role, password)
        create(database_path)


if __name__ == "__main__":
    main(sys.argv[1], input())
