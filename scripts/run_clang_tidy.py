#!/usr/bin/env python3
"""Runs clang-tidy on every source file of a configured build directory.

Most of clang-tidy's time goes into library headers, so the files of a target are checked in batches
that read those headers once, as they are when they are compiled.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BATCH_FILES = 24


@dataclass(frozen=True)
class Batch:
    files: list[Path]
    flags: tuple[str, ...]


def portable_flags(command: str) -> tuple[str, ...]:
    """The flags that say what the code means. The others may be known only to GCC."""
    words = shlex.split(command.replace("-isystem ", "-isystem"))
    return tuple(word for word in words if re.match(r"-(D|I|isystem|std=)", word))


def sources_of(file: Path) -> list[Path]:
    """The files that are compiled as `file`, which may be a batch that CMake made."""
    names = re.findall(r'#include "(.+)"', file.read_text()) if "Unity" in file.parts else [file]
    return [Path(name).resolve() for name in names]


def own_files(paths: list[Path]) -> set[Path]:
    """Those under `paths` that git does not ignore."""
    command = [
        "git",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
        "--",
        *map(str, paths),
    ]
    names = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return {Path(name).resolve() for name in names.split("\0")}


def make_batches(build: Path, wanted: set[Path]) -> list[Batch]:
    groups: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        target = re.findall(r"CMakeFiles/([^/]+)\.dir", entry["command"])[-1]
        for file in sources_of(Path(entry["file"])):
            if file not in wanted:
                continue
            # A file with Highway kernels includes itself once per target, so it must stand alone.
            group = str(file) if "HWY_TARGET_INCLUDE" in file.read_text() else target
            groups[group, portable_flags(entry["command"])].append(file)
    return [
        Batch(files[start : start + BATCH_FILES], flags)
        for (_, flags), files in groups.items()
        for start in range(0, len(files), BATCH_FILES)
    ]


def findings(clang_tidy: str, batch: Batch) -> list[str]:
    *others, last = batch.files
    includes = [word for file in others for word in ("-include", str(file))]
    one_target = "-DHWY_COMPILE_ONLY_STATIC"
    command = [clang_tidy, "--quiet", str(last), "--", *batch.flags, one_target, *includes]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        return []
    # Two files that the build never compiles together may use the same private name.
    if not others or "clang-diagnostic-error" not in result.stdout:
        return [result.stdout or f"{last}: {result.stderr}"]
    middle = len(batch.files) // 2
    halves = batch.files[:middle], batch.files[middle:]
    return [text for half in halves for text in findings(clang_tidy, Batch(half, batch.flags))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder with compile_commands.json")
    parser.add_argument("only", type=Path, nargs="*", default=[Path()], help="files or folders")
    parser.add_argument("--clang-tidy", default="clang-tidy-14")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    batches = make_batches(arguments.build.resolve(), own_files(arguments.only))
    if not batches:
        parser.error("the build has no such source files")
    failed = False
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for texts in pool.map(lambda batch: findings(arguments.clang_tidy, batch), batches):
            print(*texts, sep="", end="", flush=True)
            failed |= bool(texts)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
