"""Simulated files: lists of 20,000 ties among 2,000 nodes (5,000 ties in workbooks and markup),
matrices of 300 nodes, counts at 200 sites in 30 years, and 100 rows of estimates to export. Waves,
rooms and two modes part the same 20,000 ties. R's own networks, of 5,000 ties, need the peers.
"""

import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import rdata

from netlab import io

FOLDER = tempfile.TemporaryDirectory()
R_NETWORKS = """
graph <- igraph::sample_gnm(500 * {scale}, 5000 * {scale}, directed = TRUE)
saveRDS(graph, "igraph.rds")
saveRDS(network::network(igraph::as_edgelist(graph), matrix.type = "edgelist"), "statnet.rds")
"""


def saved_by_r(folder: Path, scale: int) -> dict:
    if not (peers := os.environ.get("NETLAB_PEERS")):
        return {}
    program = f"set.seed(1){R_NETWORKS.format(scale=scale)}"
    subprocess.run([Path(peers, "bin", "Rscript"), "-e", program], cwd=folder, check=True)
    return {f"R's {kind}": folder / f"{kind}.rds" for kind in ("igraph", "statnet")}


def cases(scale: int) -> dict:
    rng, folder = np.random.default_rng(scale), Path(FOLDER.name, str(scale))
    folder.mkdir(exist_ok=True)

    def saved(name, write):
        write(folder / name)
        return folder / name

    def csv(name, table, **style):
        return saved(name, partial(table.to_csv, **{"index": False} | style))

    n, side = 2000 * scale, round(300 * scale**0.5)
    names = np.array([f"Zoë {i}" for i in range(n)])
    ends = rng.integers(n, size=(10 * n, 2))
    ties = pd.DataFrame(names[ends], columns=["from", "to"]).assign(n=rng.gamma(2, size=10 * n))
    people = csv("people.csv", pd.DataFrame({"name": names, "age": rng.integers(9, 90, n)}))
    survey = pd.DataFrame(rng.choice(names, (n, 10)), pd.Index(names, name="name"))
    array = (rng.random((side, side)) < 0.03).astype(int)
    matrix = pd.DataFrame(array, names[:side], names[:side])
    lines = "\n".join(f"{i} {j}" for i, j in ends + 1)
    small = nx.gnm_random_graph(500 * scale, 5000 * scale, seed=scale, directed=True)
    full = f"dl n={side}\ndata:\n{matrix.to_csv(sep=' ', header=False, index=False)}"
    networks = {
        "edge list": csv("ties.csv", ties),
        "with decimal commas": csv("europe.csv", ties, sep=";", decimal=","),
        "nominations": csv("survey.csv", survey.add_prefix("friend "), index=True),
        "matrix": csv("matrix.csv", matrix, index=True),
        "workbook": saved("ties.xlsx", partial(ties[: 5000 * scale].to_excel, index=False)),
        "Pajek": saved("ties.net", lambda path: path.write_text(f"*Vertices {n}\n*Arcs\n{lines}")),
        "DL matrix": saved("matrix.dl", lambda path: path.write_text(full)),
        "GraphML": saved("ties.graphml", partial(nx.write_graphml, small)),
        "GEXF": saved("ties.gexf", partial(nx.write_gexf, small)),
        "GML": saved("ties.gml", partial(nx.write_gml, small)),
        "Stata": saved("ties.dta", partial(ties.to_stata, write_index=False, version=118)),
        "R's data frame": saved("ties.rds", partial(rdata.write_rds, data=ties)),
        "R's matrix": saved("matrix.rds", partial(rdata.write_rds, data=array.astype(float))),
        **saved_by_r(folder, scale),
        "DataFrame": ties,
        "array": array,
        "sparse array": nx.to_scipy_sparse_array(small),
    }
    clubs = pd.DataFrame({"person": ties["from"], "club": [f"Club {i // 10}" for i in ends[:, 1]]})
    two_modes = {
        "list": csv("clubs.csv", clubs),
        "matrix": csv(
            "events.csv", matrix.set_axis(range(side), axis=1).add_prefix("Event "), index=True
        ),
    }
    waves = csv("waves.csv", ties.assign(wave=rng.integers(3, size=len(ties))))
    classmates = names[ends[:, 0] // 25 * 25 + ends[:, 1] % 25]
    rooms = csv("rooms.csv", ties.assign(to=classmates, room=ends[:, 0] // 25))
    pupils = csv("pupils.csv", pd.DataFrame({"name": names, "room": np.arange(n) // 25}))
    sites = pd.Index(names[: 200 * scale], name="site")
    wide = pd.DataFrame(rng.poisson(9, (len(sites), 30)), sites, range(1995, 2025))
    long = wide.reset_index().melt("site", var_name="year", value_name="count")
    tables = {
        "long": csv("long.csv", long.assign(lat=rng.uniform(-9, 9, len(long)))),
        "Stata": saved("long.dta", partial(long.astype({"year": int}).to_stata, version=118)),
        "R": saved("long.rds", partial(rdata.write_rds, data=long.astype({"year": float}))),
        "wide": csv("wide.csv", wide, index=True),
        "distances": csv("km.csv", (matrix + rng.gamma(9, size=array.shape)).round(3), index=True),
    }
    estimates = pd.DataFrame(rng.normal(size=(100 * scale, 4)), names[: 100 * scale])
    network = partial(io.read_network, directed=True, quiet=True)
    several = partial(io.read_networks, directed=True, quiet=True)
    return {
        **{f"read_network, {kind}": partial(network, data) for kind, data in networks.items()},
        "read_network, with a roster": partial(network, networks["edge list"], people),
        **{
            f"read_network, two-mode {kind}": partial(network, path, directed=None, two_mode=True)
            for kind, path in two_modes.items()
        },
        "read_networks, 3 waves": partial(several, waves, people),
        "read_networks, rooms of 25": partial(several, rooms, by="room"),
        "read_networks, rooms with a roster": partial(several, rooms, pupils, by="room"),
        **{f"read_table, {k}": partial(io.read_table, v, quiet=True) for k, v in tables.items()},
        "io.to_csv": lambda: io.to_csv(estimates),
        "io.to_latex": lambda: io.to_latex(estimates),
        "io.write_table": lambda: io.write_table(estimates, folder / "estimates"),
    }
