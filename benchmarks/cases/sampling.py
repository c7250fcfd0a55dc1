"""A simulated network with hubs, of 5,000 vertices and mean degree 10, and samples of 200 units
(a school of 1,000 and 500 for ``with_unobserved``; 5 vertices, and then 6, for ``consistency``)."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import networkx as nx
import numpy as np

from netlab import sampling


def cases(scale: int) -> dict:
    graph, n = nx.powerlaw_cluster_graph(5000 * scale, 5, 0.3, seed=scale), 200 * scale
    nx.set_node_attributes(graph, {v: v % 20 for v in graph}, "group")
    weighted = graph.copy()
    nx.set_edge_attributes(weighted, 2, "weight")
    school = sampling.high_school(1000 * scale, seed=2)
    designs = {
        "selection": partial(sampling.selection, nodes=range(n)),
        "vertices": partial(sampling.vertices, n=n),
        "vertices, where": partial(sampling.vertices, n=n, where={"group": [1, 2]}),
        "trait": partial(sampling.trait, attribute="group", value=3),
        "edges": partial(sampling.edges, n=n),
        "ego": partial(sampling.ego, n=n),
        "snowball": partial(sampling.snowball, n=n // 20, waves=2),
        "random_walk": partial(sampling.random_walk, steps=n),
        "shortest_paths": partial(sampling.shortest_paths, sources=10, targets=n // 10),
    }
    drawn = {name: design(graph, seed=1) for name, design in designs.items()}
    estimators = [sampling.edge_count, sampling.mean_degree, sampling.density]
    estimators += [sampling.triangles, sampling.transitivity]
    # The pairs, not the vertices, grow tenfold.
    survey = sampling.ego(sampling.high_school(round(500 * scale**0.5), seed=2), 50, seed=1)
    study = partial(sampling.study, graph, designs["vertices"], sampling.mean_degree, seed=1)
    results = study()
    truth = sampling.truth(graph, sampling.mean_degree)

    def first_sample() -> None:
        graph.__networkx_cache__.clear()
        sampling.vertices(graph, n)

    def on_threads() -> None:
        with ThreadPoolExecutor(2) as pool:
            study(executor=pool)

    def markov(y: np.ndarray) -> float:
        return np.trace(y @ y @ y) / 6 - y.sum() / 2

    consistency = partial(sampling.consistency, markov, N=5 + (scale > 1), n=3)
    return {
        "sampling.vertices, the first": first_sample,
        "sampling.vertices, with weights": partial(sampling.vertices, weighted, n, seed=2),
        **{f"sampling.{name}": partial(f, graph, seed=2) for name, f in designs.items()},
        **{
            f"sampling.{f.__name__}, of {name}": partial(f, drawn[name])
            for f in estimators
            for name in ["vertices", "ego"]
        },
        "sampling.degree_distribution": partial(sampling.degree_distribution, drawn["random_walk"]),
        "sample.inclusion_probabilities": drawn["ego"].inclusion_probabilities,
        "sample.inclusion_probabilities, snowball": drawn["snowball"].inclusion_probabilities,
        "sample.inclusion_probabilities, of edges": partial(
            drawn["ego"].inclusion_probabilities, "edges"
        ),
        "estimate.times": partial(sampling.density(drawn["ego"]).times, 100),
        "sample.with_unobserved": survey.with_unobserved,
        "sampling.high_school": partial(sampling.high_school, 1000 * scale, seed=3),
        "sampling.scenario": partial(sampling.scenario, school, "seniors", 40 * scale, seed=1),
        "sampling.study": study,
        "sampling.study, of 100 ego samples": partial(
            sampling.study, graph, partial(sampling.ego, n=n // 5), sampling.triangles, 100, seed=1
        ),
        "sampling.study, on threads": on_threads,
        "sampling.truth": partial(sampling.truth, graph, sampling.transitivity),
        "sampling.assess": lambda: sampling.assess(results, truth).summary(),
        "sampling.consistency": lambda: consistency().summary(),
    }
