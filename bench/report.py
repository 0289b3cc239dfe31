"""Times functions, and prints each measurement with its target."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field


def measure_time[T](function: Callable[[], T]) -> tuple[float, T]:
    """Returns the function's wall time in seconds, and its result."""
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def measure_median_seconds(function: Callable[[], object], runs: int) -> float:
    return statistics.median(measure_time(function)[0] for _ in range(runs))


@dataclass
class Report:
    """Prints a run's measurements, and records the missed targets."""

    missed_targets: list[str] = field(default_factory=list)

    def print_row(self, name: str, detail: str) -> None:
        print(f"  {name:<58} {detail}", flush=True)

    def check_min(self, name: str, value: float, target: float, detail: str = "") -> None:
        self._record_check(name, f"{value:<8.4g} target ≥ {target:<6g} {detail}", met=value >= target)

    def check_max(self, name: str, value: float, target: float, detail: str = "") -> None:
        self._record_check(name, f"{value:<8.4g} target ≤ {target:<6g} {detail}", met=value <= target)

    def check_speedup(self, name: str, seconds: float, peer_seconds: float, target: float) -> None:
        self.check_min(
            f"{name}, × peer", peer_seconds / seconds, target, f"{seconds:.3f} s against {peer_seconds:.3f} s"
        )

    def _record_check(self, name: str, detail: str, *, met: bool) -> None:
        if not met:
            self.missed_targets.append(name)
        self.print_row(name, detail + ("" if met else "  MISSED"))
