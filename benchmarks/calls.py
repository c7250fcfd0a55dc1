"""Wall time and peak memory of every public call, at the usual size and at ten times the data.

Each file in cases/ builds seeded inputs and lists its calls. Every call runs once at the usual
size to load its code. Its time is then the least of up to five runs, stopping after a second.
Its memory is the most that this process grew during one run, as Linux reports it. A call that
makes a figure is timed until the figure has been drawn. On a busy machine, --cpu counts this
process's CPU time instead, which leaves out the workers of the grader and of Stan.
"""

import argparse
import ctypes
import gc
import os
import re
import runpy
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

os.environ["TQDM_DISABLE"], os.environ["MPLBACKEND"] = "1", "agg"

import matplotlib.pyplot as plt  # noqa: E402

AREAS = {path.stem: path for path in sorted(Path(__file__).with_name("cases").glob("*.py"))}


def megabytes(field: str) -> float:
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1e3


def run(call: Callable, clock: Callable) -> float:
    began = clock()
    call()
    for number in plt.get_fignums():
        plt.figure(number).canvas.draw()
    seconds = clock() - began
    plt.close("all")
    return seconds


def measure(call: Callable, clock: Callable) -> tuple[float, float]:
    """Return milliseconds and megabytes."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or the call would reuse freed memory unseen
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times = megabytes("VmRSS"), [run(call, clock)]
    peak = megabytes("VmHWM") - before
    while len(times) < 5 and sum(times) < 1:
        times.append(run(call, clock))
    return 1e3 * min(times), max(peak, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*", choices=list(AREAS))
    parser.add_argument("--only", default="", help="calls whose label matches this pattern")
    parser.add_argument("--cpu", action="store_true", help="CPU time, and not wall time")
    given = parser.parse_args()
    clock = process_time if given.cpu else perf_counter
    for area in given.areas or AREAS:
        module = runpy.run_path(str(AREAS[area]))
        usual, large = module["cases"](1), module["cases"](10)
        print(f"\n{' '.join(module['__doc__'].split())}\n")
        print("| Call | ms | At 10×, ms | Ratio | MB | At 10×, MB |\n|---|--:|--:|--:|--:|--:|")
        for label in filter(re.compile(given.only).search, usual):
            run(usual[label], clock)
            time, memory = measure(usual[label], clock)
            time10, memory10 = measure(large[label], clock)
            times = " | ".join(
                f"{t:,.{1 if t < 10 else 0}f}" for t in (time, time10, time10 / time)
            )
            print(f"| `{label}` | {times} | {memory:,.0f} | {memory10:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
