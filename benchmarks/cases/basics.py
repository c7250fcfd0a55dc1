"""A simulated p1 network of 200 nodes and mean out-degree about 8, and a two-mode network of 240.
For ``pairs`` and ``qap`` there are 60 nodes, and the pairs grow tenfold. The data sets do not."""

from functools import partial

import networkx as nx
import numpy as np

from netlab import datasets, describe, er, p1

LOADERS = """sampson florentine coleman trade portal islands island_distances scrub_jays sids
sids_neighbours sids_outlines flights routes airports households glasgow ticks meuse meuse_grid
columbus forest_trees forest_terrain"""
TERMS = "edgecov('advice') + absdiff('age') + nodematch('office')"


def pair_cases(scale: int) -> dict:
    n, rng = round(60 * scale**0.5), np.random.default_rng(scale)
    graph, advice = (nx.gnp_random_graph(n, 0.1, seed, directed=True) for seed in (1, 2))
    graph.add_nodes_from((v, {"age": rng.normal(40, 9), "office": v % 4}) for v in range(n))
    nx.set_edge_attributes(graph, {tie: rng.gamma(2) for tie in graph.edges}, "hours")
    graph.graph["advice"] = advice
    qap = partial(describe.qap, graph, seed=1)
    result = qap(TERMS)
    return {
        "describe.pairs": partial(describe.pairs, graph),
        "describe.qap": partial(qap, TERMS),
        "describe.qap, valued": partial(qap, TERMS, weight="hours"),
        "describe.qap, 99 with sender": partial(qap, f"{TERMS} + sender", n=99),
        "QAP.summary": result.summary,
        "QAP.plot": result.plot,
    }


def cases(scale: int) -> dict:
    n, rng = 200 * scale, np.random.default_rng(scale)
    model = (np.log(4.5 / n), 2.5, *rng.normal(0, 0.6, (2, n)))
    (graph,) = p1.simulate(*model, seed=rng)
    gaps = graph.copy()
    gaps.graph["unobserved"] = rng.integers(n, size=(n // 10, 2)).tolist()
    gaps.remove_edges_from(gaps.graph["unobserved"])
    chance, fit, test = er.fit(graph), p1.fit(graph), p1.reciprocity_test(graph, 2, seed=1)
    comparison = describe.compare(graph, describe.dyad_census, n=20, seed=1)
    clubs = nx.bipartite.gnmk_random_graph(n, n // 5, 4 * n, seed=1)
    summaries = ["summary", "dyad_census", "reciprocity", "transitivity", "triad_census"]
    return {
        **{f"datasets.{name}": getattr(datasets, name) for name in LOADERS.split()},
        **{f"describe.{name}": partial(getattr(describe, name), graph) for name in summaries},
        **{
            f"describe.random_graphs, 10 given {given}": partial(
                describe.random_graphs, graph, given, 10, seed=1
            )
            for given in describe.BASELINES
        },
        "describe.compare, 20": lambda: describe.compare(graph, describe.reciprocity, n=20, seed=1),
        "describe.summary, two modes": partial(describe.summary, clubs),
        "describe.random_graphs, 10 of two modes": partial(describe.random_graphs, clubs, n=10),
        **pair_cases(scale),
        "comparison.summary": comparison.summary,
        "comparison.plot": comparison.plot,
        "er.fit": lambda: er.fit(graph),
        "er.fit, two modes": lambda: er.fit(clubs),
        "er.random_pairs": lambda: er.random_pairs(graph, 8 * n, rng),
        "ERFit.interval": chance.interval,
        "ERFit.summary": chance.summary,
        "ERFit.simulate, 10": lambda: chance.simulate(10, seed=1),
        "ERFit.plot": chance.plot,
        "p1.fit": lambda: p1.fit(graph),
        "p1.fit, with unobserved pairs": lambda: p1.fit(gaps),
        "p1.dyad_probabilities": lambda: p1.dyad_probabilities(*model),
        "p1.simulate, 10": lambda: p1.simulate(*model, 10, seed=1),
        "p1.reciprocity_test, 5": lambda: p1.reciprocity_test(graph, 5, seed=1),
        "P1Fit.summary": fit.summary,
        "P1Fit.effects": fit.effects,
        "P1Fit.tie_probabilities": fit.tie_probabilities,
        "P1Fit.simulate, 10": lambda: fit.simulate(10, seed=1),
        "P1Fit.bootstrap, 5": lambda: fit.bootstrap(5, seed=1),
        "P1Fit.plot": fit.plot,
        "ReciprocityTest.summary": test.summary,
        "ReciprocityTest.plot": test.plot,
    }
