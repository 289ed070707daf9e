"""Shows on standard error how far a long statement has got."""

import sys
import threading
import time
from collections.abc import Callable, Mapping

QUIET_SECONDS = 1.0
POLL_SECONDS = 0.2


def is_watched() -> bool:
    """Whether a person would see it, in a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def describe(stats: Mapping[str, int], seconds: float) -> str:
    text = f"Running for {seconds:.0f} s; read {stats['rows_read']:,} rows"
    if total := stats["morsels_total"]:
        text += f"; {100 * stats['morsels_done'] // total}% of the scans so far"
    if written := stats["rows_written"]:
        text += f"; wrote {written:,} rows"
    return text


class Progress:
    """Surrounds each call that may take long. A short call costs only a note of its start, since
    one thread serves all that follow each other closely. It then ends, as a notebook shows a
    thread's output under the cell that started it.
    """

    def __init__(self, read: Callable[[], Mapping[str, int]]) -> None:
        self._read = read
        self._lock = threading.Lock()
        self._calls = 0
        self._since = 0.0
        self._shown = 0
        self._thread: threading.Thread | None = None

    def __enter__(self) -> None:
        with self._lock:
            self._calls += 1
            self._since = time.monotonic()
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._watch, daemon=True)
                self._thread.start()

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._calls -= 1
            if self._shown:
                self._show("")

    def _show(self, text: str) -> None:
        print(f"\r{text:{self._shown}}\r", end="", file=sys.stderr, flush=True)
        self._shown = len(text)

    def _watch(self) -> None:
        while True:
            time.sleep(POLL_SECONDS)
            with self._lock:
                seconds = time.monotonic() - self._since
                if not self._calls and seconds > POLL_SECONDS:
                    self._thread = None
                    return
                if self._calls and seconds > QUIET_SECONDS:
                    self._show(describe(self._read(), seconds))
