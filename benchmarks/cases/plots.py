"""A simulated network of 500 nodes and mean degree 5, with hubs, long names, small components and
isolates; charts of 500 values."""

from functools import partial
from itertools import count

import networkx as nx
import numpy as np
import pandas as pd

from netlab import describe, p1, plots, sampling


def cases(scale: int) -> dict:
    n, rng = 500 * scale, np.random.default_rng(scale)
    core = nx.powerlaw_cluster_graph(n * 4 // 5, 3, 0.3, seed=scale)
    graph = nx.disjoint_union(core, nx.gnm_random_graph(n // 5, n // 12, seed=scale))
    nx.set_node_attributes(graph, {v: f"Faculty of $subject_{v % 6}$" for v in graph}, "group")
    graph = nx.relabel_nodes(graph, "author_{} of the university".format)
    arcs = nx.gnm_random_graph(n, 3 * n, seed=scale, directed=True)
    degree = pd.Series(dict(graph.degree))
    values = pd.Series(rng.normal(size=n), degree.index)
    hubs, pos, seeds = degree.nlargest(8).index, plots.layout(graph), count(1)
    school = sampling.high_school(2 * n, seed=2)
    egos, seniors = sampling.ego(graph, n // 20, seed=1), sampling.scenario(school, "seniors")
    results = sampling.study(graph, partial(sampling.vertices, n=50), sampling.density, n, seed=1)
    small = nx.gnm_random_graph(n // 10, n // 2, seed=scale, directed=True)
    compared = describe.compare(small, describe.dyad_census, n=20, seed=1)
    triads = {name: nx.triad_graph(name) for name in describe.TRIADS}
    marginals = sampling.consistency(lambda y: np.trace(y @ y @ y) / 6, N=4, n=3)
    clubs = nx.bipartite.gnmk_random_graph(n * 4 // 5, n // 5, 2 * n, seed=scale)
    return {
        "plots.setup": plots.setup,
        "plots.panels": partial(plots.panels, 4),
        "plots.literal": lambda: list(map(plots.literal, graph)),
        "plots.layout": lambda: plots.layout(graph, seed=next(seeds)),
        "plots.network": partial(plots.network, graph, pos, colour="group", size=degree),
        "plots.network, 8 labels": partial(plots.network, graph, pos, labels=hubs),
        "plots.network, directed": partial(plots.network, arcs, plots.layout(arcs)),
        "plots.network, two modes": partial(plots.network, clubs, plots.layout(clubs)),
        "plots.adjacency": partial(plots.adjacency, graph, order="group"),
        "plots.distribution": partial(plots.distribution, values, 1),
        "plots.intervals": partial(plots.intervals, values, values - 1, values + 1),
        "plots.curves": partial(plots.curves, np.arange(n), values.cumsum()),
        "plots.bars": partial(plots.bars, degree),
        "plots.degrees": partial(plots.degrees, graph),
        "plots.degrees, tail": partial(plots.degrees, graph, tail=True),
        "plots.binomial_degrees": partial(plots.binomial_degrees, graph, nx.density(graph)),
        "plots.comparison": partial(plots.comparison, compared),
        "plots.scatter": partial(plots.scatter, degree, values, labels=hubs),
        "plots.small_graphs": partial(plots.small_graphs, triads, columns=8),
        "plots.node_effects": partial(plots.node_effects, p1.fit(small)),
        "plots.sample": partial(plots.sample, egos, pos),
        "plots.school": partial(plots.school, school),
        "plots.school, with a sample": partial(plots.school, school, seniors),
        "plots.estimates": sampling.assess(results, nx.density(graph)).plot,
        "plots.coverage": partial(plots.coverage, results, nx.density(graph)),
        "plots.marginals": marginals.plot,
    }
