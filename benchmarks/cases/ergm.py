"""A simulated directed network of 100 nodes and mean out-degree about 4, with five groups; two
waves of it; five classrooms of 20; and 100 people in 20 clubs."""

from functools import partial

import networkx as nx
import numpy as np

from netlab import ergm, plots

FORMULA = "edges + mutual + nodematch('group') + nodeicov('x') + gwesp(0.4)"


@ergm.term
def returned(graph, i, j):
    return graph.has_edge(j, i)


def cases(scale: int) -> dict:
    n, rng = 100 * scale, np.random.default_rng(scale)
    nodes = nx.DiGraph()
    nodes.add_nodes_from((v, {"group": v % 5, "x": rng.normal()}) for v in range(n))
    coef = [np.log(1.2 / n), 2.0, 1.5, 0.2, 0.45]
    (graph,) = ergm.simulate(nodes, FORMULA, coef, seed=1)
    fit = ergm.fit(graph, FORMULA, seed=1)
    gof, diagnostics = fit.gof(seed=1), fit.diagnostics(seed=1)
    room, terms = nx.DiGraph(nodes.subgraph(range(20))), "edges + mutual + gwesp(0.4)"
    rooms = ergm.simulate([room] * 5 * scale, terms, [-2.6, 1.5, 0.3], seed=1)[0]
    steps = f"Form(~{terms}) + Persist(~edges)"
    waves = [graph, *ergm.simulate([graph, graph], steps, [np.log(1 / n), 1.5, 0.3, 0.5], seed=1)]
    pooled, panel = ergm.fit(rooms, terms, seed=1), ergm.fit(waves, steps, seed=1)
    clubs = nx.bipartite.gnmk_random_graph(n, n // 5, 3 * n, seed=1)
    draws = ergm.simulate_statistics(graph, FORMULA, coef, 100, seed=1)
    held = partial(ergm.fit, graph, "mutual + gwesp(0.4)", seed=2)
    gaps = graph.copy()
    gaps.graph["unobserved"] = [(0, v) for v in range(1, n)]
    gaps.remove_edges_from(gaps.graph["unobserved"])
    table = ergm.compare([fit, fit])
    return {
        "ergm.fit, given out-degrees": partial(held, constraints="odegrees"),
        "ergm.fit, with unobserved pairs": lambda: ergm.fit(gaps, FORMULA, seed=2),
        "ergm.fit, many, exact": lambda: ergm.fit(rooms, "edges + mutual"),
        "ergm.fit, panel, exact": lambda: ergm.fit(waves, "Form(~edges) + Persist(~edges)"),
        "ergm.statistics, many": lambda: ergm.statistics(rooms, terms),
        "fit.simulate, 10 of many": lambda: pooled.simulate(10, seed=2),
        "fit.marginal_effects, many": pooled.marginal_effects,
        "fit.marginal_effects, panel": panel.marginal_effects,
        "fit.tie_probabilities, many": pooled.tie_probabilities,
        "fit.tie_probabilities, panel": panel.tie_probabilities,
        "fit.gof, panel": lambda: panel.gof(seed=2),
        "fit.odds_ratios": fit.odds_ratios,
        "ergm.fit, with a term of one's own": lambda: ergm.fit(graph, "edges + returned", seed=2),
        "Comparison.criteria": table.criteria,
        "Comparison.to_html": table.to_html,
        "Comparison.to_csv": table.to_csv,
        "ergm.fit, two modes": lambda: ergm.fit(clubs, "edges + b1star(2) + gwb2dsp(0.5)", seed=2),
        "ergm.fit, many": lambda: ergm.fit(rooms, terms, seed=2),
        "ergm.fit, panel": lambda: ergm.fit(waves, steps, seed=2),
        "ergm.fit, tapered": lambda: ergm.fit(graph, FORMULA, tapered=True, seed=2),
        "ergm.fit, with loglik": lambda: ergm.fit(graph, FORMULA, seed=2).loglik,
        "fit.gof, many": lambda: pooled.gof(seed=2),
        "fit.simulate, 10 by 3 steps": lambda: panel.simulate(10, steps=3, seed=2),
        "fit.marginal_effects": fit.marginal_effects,
        "ergm.statistics": lambda: ergm.statistics(graph, FORMULA),
        "ergm.change_statistics": lambda: ergm.change_statistics(graph, FORMULA),
        "ergm.fit, exact": lambda: ergm.fit(graph, FORMULA.rsplit("+", 1)[0]),
        "ergm.fit, MPLE": lambda: ergm.fit(graph, FORMULA, method="mple"),
        "ergm.fit": lambda: ergm.fit(graph, FORMULA, seed=2),
        "ergm.simulate, 10": lambda: ergm.simulate(graph, FORMULA, coef, 10, seed=2),
        "ergm.simulate_statistics": lambda: ergm.simulate_statistics(graph, FORMULA, coef, seed=2),
        "ergm.compare": lambda: ergm.compare([fit, fit]).to_latex(),
        "fit.summary": fit.summary,
        "fit.simulate, 10": lambda: fit.simulate(10, seed=2),
        "fit.tie_probabilities": fit.tie_probabilities,
        "fit.gof": lambda: fit.gof(seed=2),
        "fit.diagnostics": lambda: fit.diagnostics(seed=2),
        "fit.plot": fit.plot,
        "plots.runaway": partial(plots.runaway, draws, draws.iloc[0]),
        "gof.plot": gof.plot,
        "diagnostics.plot": diagnostics.plot,
    }
