"""read_network beside pandas and networkx by hand, on simulated edge lists.

Each file has ten rows for every node, drawn uniformly. By hand is ``pd.read_csv`` followed by
``nx.from_pandas_edgelist``, which checks nothing. Each reading runs in a fresh process, after its
imports. Time is the least CPU time of three readings, and memory is the growth of the peak resident
size. Both readers must find the same number of ties, self-ties aside. The last three columns
compare each reader on this file and on one with a tenth of the rows.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from netlab.io import read_network

KINDS = ["numbers", "names", "names and weights"]


def write(path, rows, kind):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(rows // 10, size=(rows, 2)), columns=["source", "target"])
    if kind != "numbers":
        table = "person " + table.astype(str)
    if kind == "names and weights":
        table["weight"] = rng.integers(1, 100, rows)
    table.to_csv(path, index=False)


def by_hand(path):
    table = pd.read_csv(path)
    weight = "weight" if "weight" in table else None
    return nx.from_pandas_edgelist(table, edge_attr=weight, create_using=nx.DiGraph)


def by_netlab(path):
    return read_network(path, directed=True, quiet=True)


def measure(reader, path):
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    graph = reader(path)
    seconds = time.process_time() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak
    return seconds, memory, graph.number_of_edges() - nx.number_of_selfloops(graph)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="100,000 rows of one kind, once")
    quick = parser.parse_args().quick
    rows, repeats = (100_000, 1) if quick else (1_000_000, 3)
    columns = ["Time / by hand", "Memory / by hand", "Time / a tenth", "Memory / a tenth"]
    print(f"| {rows:,} rows | {' | '.join(columns)} | By hand, time / a tenth |")
    print("|---|---|---|---|---|---|")
    # A fork server starts small, so no reading inherits the peak of the one before.
    context = get_context("forkserver")
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool,
    ):
        large, small = Path(folder, "large.csv"), Path(folder, "small.csv")
        for kind in KINDS[:1] if quick else KINDS:
            write(large, rows, kind)
            write(small, rows // 10, kind)
            ours, theirs, tenth, their_tenth = (
                np.min([pool.submit(measure, *job).result() for _ in range(repeats)], axis=0)
                for job in [
                    (read, path) for path in (large, small) for read in (by_netlab, by_hand)
                ]
            )
            if ours[2] != theirs[2]:
                raise SystemExit(f"The readers disagree: {ours[2]:.0f} ties and {theirs[2]:.0f}.")
            ratios = [*(ours / theirs)[:2], *(ours / tenth)[:2], theirs[0] / their_tenth[0]]
            print(f"| {kind} | " + " | ".join(f"{ratio:.2f}" for ratio in ratios) + " |")


if __name__ == "__main__":
    main()
