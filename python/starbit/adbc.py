"""Starbit through ADBC, with the package adbc-driver-manager.

`python -m starbit.adbc` prints a manifest, by which other languages find this package's driver.
"""

import json
import os
import pathlib
from typing import TYPE_CHECKING

import starbit

if TYPE_CHECKING:
    import adbc_driver_manager.dbapi

ENTRYPOINT = "AdbcDriverStarbitInit"


def driver_path() -> str:
    return str(pathlib.Path(starbit.__path__[0], "libadbc_driver_starbit.so").absolute())


def manifest() -> str:
    return (
        f'manifest_version = 1\nname = "Starbit"\nversion = "{starbit.__version__}"\n\n'
        f'[Driver]\nentrypoint = "{ENTRYPOINT}"\n'
        f"shared = {json.dumps(driver_path(), ensure_ascii=False)}\n"
    )


def connect(
    path: str | os.PathLike[str] | None = None, *, read_only: bool = False, autocommit: bool = False
) -> "adbc_driver_manager.dbapi.Connection":
    """Opens the database in the directory `path`, or a temporary one."""
    import adbc_driver_manager.dbapi

    options = {"starbit.read_only": str(read_only).lower()}
    if path is not None and path != ":memory:":
        options["path"] = os.fspath(path)
    return adbc_driver_manager.dbapi.connect(
        driver=driver_path(), entrypoint=ENTRYPOINT, db_kwargs=options, autocommit=autocommit
    )


if __name__ == "__main__":
    print(manifest(), end="")
