"""The chain's distribution, against enumeration of every small graph."""

import re

import networkx as nx
import numba
import numpy as np
import pytest
from scipy import special, stats

from netlab import ergm
from netlab.ergm.chains import proposals
from netlab.ergm.chains.proposals import Sampler
from netlab.ergm.kernel import adjacency, jit

GWESP = "gwesp(0.7, type='OTP')"
START = {
    False: [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (1, 5)],
    True: [(0, 1), (1, 2), (2, 0), (3, 0), (0, 3)],
}
CASES = [
    (False, f"edges + nodematch('group') + {GWESP}", [-2.5, 1, 0.6], None),
    (False, "edges + triangle + kstar(2)", [2.5, 0.3, -0.25], None),
    (
        False,
        "edges + absdiff('x', 2) + gwdegree(0.7) + gwnsp(0.7, type='OTP')",
        [0, -1, 1, -0.3],
        None,
    ),
    (False, "edges + triangle", [0.3, -np.inf], None),
    (False, "edges + degree(2)", [-0.5, -np.inf], None),
    (False, "edges + nodematch('group') + triangle", [-1, np.inf, 0.3], None),
    (False, "nodematch('group') + triangle + kstar(2)", [1, 0.8, -0.3], "edges"),
    (False, "nodematch('group') + triangle", [0.7, 0.8], "degrees"),
    (True, f"edges + mutual + nodematch('group') + {GWESP}", [-2, 1.2, 0.5, 0.5], None),
    (True, "edges + ctriple + twopath + isolates", [1.8, -0.5, -0.1, 1], None),
    (True, "edges + gwesp(0.7, type='RTP') + gwdsp(0.7, type='OSP')", [0, 0.6, -0.3], None),
    (True, "edges + asymmetric + ttriple", [-0.3, -np.inf, 0.1], None),
    (True, "mutual + ttriple + nodeicov('x')", [1, 0.4, 0.5], "edges"),
    (True, "mutual + ctriple + edgecov('product')", [0.5, 0.4, 0.6], "degrees"),
    (True, "edges + mutual + istar(2)", [0.7, 0.8, -0.2], "bd(maxout=2)"),
]


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(("directed", "formula", "coef", "constraints"), CASES)
def test_draws_follow_the_exact_distribution(
    small, follows, dense, directed, formula, coef, constraints
):
    world = small[directed]
    graph = world.graph(START[directed] if dense else START[directed][1:4])  # sets the moves
    # The test needs independent draws, and crossing a forbidden count takes 6,000 proposals.
    n, interval = (2500, 12_000) if re.search(r"degree\(2|asym", formula) else (10_000, 500)
    draws = ergm.simulate_statistics(
        graph, formula, coef, n, interval=interval, burnin=5000, constraints=constraints, seed=1
    )
    follows(draws, world.table(formula), coef, world.allowed(graph, constraints))


def test_terms_left_unfolded_follow_it_too(small, follows, monkeypatch):
    monkeypatch.setattr(Sampler, "most_cells", 4)
    world, coef = small[False], [-1, 0.6, -0.5, 0.4]
    formula = "edges + nodematch('group') + absdiff('x', 2) + triangle"
    draws = ergm.simulate_statistics(world.graph(), formula, coef, 10_000, interval=300, seed=1)
    follows(draws, world.table(formula), coef, True)


@pytest.mark.parametrize("directed", [False, True])
def test_the_tally_matches_a_recount_as_arrays_grow_and_bits_are_shared(directed):
    graph = nx.empty_graph(4200, nx.DiGraph if directed else nx.Graph)
    arguments = graph, "edges + gwesp(0.3) + gwdsp(0.3) + isolates", [-6.3, 1.5, -0.002, 0]
    options = {"n": 2, "interval": 100_000, "burnin": 0, "seed": 3}
    graphs, rows = (
        ergm.simulate(*arguments, **options),
        ergm.simulate_statistics(*arguments, **options),
    )
    assert adjacency.empty(np.array([len(graph)]), directed, np.zeros((0, 2), int)).shared
    assert graphs[1].number_of_edges() > 3000
    assert ergm.statistics(graphs[1], arguments[1]).to_numpy() == pytest.approx(rows.iloc[1])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("n", [40, 200, 1100])
def test_shared_partners_match_a_matrix_product_at_each_width_of_bitset(n, directed):
    graph = nx.gnm_random_graph(n, 9 * n, seed=n, directed=directed)
    y = nx.to_numpy_array(graph)
    for name, partners in {"OTP": y @ y, "OSP": y @ y.T, "ISP": y.T @ y, "ITP": y.T @ y.T}.items():
        found = ergm.statistics(graph, f"esp(1:2, type='{name}') + dsp(1:2, type='{name}')")
        pairs = [y, y, 1 - np.eye(n), 1 - np.eye(n)]
        counts = [(x * (partners == k)).sum() for x, k in zip(pairs, [1, 2, 1, 2], strict=True)]
        assert list(found * (2 - directed)) == counts


@pytest.mark.parametrize("directed", [False, True])
def test_looking_ahead_changes_no_draw(directed, monkeypatch):
    graph = nx.empty_graph(300, nx.DiGraph if directed else nx.Graph)
    arguments, options = (graph, "edges + gwesp(0.3)", [-5, 0.8], 8), {"interval": 5000, "seed": 1}
    plain = ergm.simulate_statistics(*arguments, burnin=0, **options)
    monkeypatch.setattr(proposals, "CACHED_ROWS", 0)
    assert ergm.simulate_statistics(*arguments, burnin=0, **options).equals(plain)


def test_the_rough_log_keeps_to_its_bound():
    x = np.exp(np.random.default_rng(1).uniform(-700, 700, 20_000))
    rough = numba.njit(lambda x: np.array([jit.rough_log(value) for value in x]))(x)
    assert np.abs(rough - np.log(x)).max() < jit.LOG_ERROR


def test_default_spacing_gives_nearly_independent_draws_from_a_cold_start():
    edges = ergm.simulate_statistics(nx.empty_graph(300), "edges", [-4], 400, seed=1)["edges"]
    mean, sd = (
        stats.binom(44850, special.expit(-4)).mean(),
        stats.binom(44850, special.expit(-4)).std(),
    )
    assert abs(edges.mean() - mean) < 5 * sd / 20
    assert abs(edges[0] - mean) < 5 * sd
    assert edges.autocorr() < 0.25


def test_simulated_graphs_keep_labels_and_attributes(shipped):
    graph = shipped["florentine_marriage"]
    (drawn,) = ergm.simulate(graph, "edges + triangle", {"triangle": 0.1, "edges": -1.6}, seed=1)
    assert dict(drawn.nodes(data=True)) == dict(graph.nodes(data=True))
    assert set(drawn.edges) != set(graph.edges)


def test_the_wrong_number_of_coefficients_is_named(shipped):
    with pytest.raises(ValueError, match="needs 2: 'edges', 'triangle'"):
        ergm.simulate(shipped["florentine_marriage"], "edges + triangle", [1])


@pytest.mark.parametrize("n", [1, 3, 6])
def test_forked_chains_give_as_many_distinct_graphs_as_were_asked_for(n):
    arguments = nx.empty_graph(40), "edges + gwesp(0.3)", [-3, 0.4], n
    graphs = ergm.simulate(*arguments, seed=1)
    assert len({frozenset(graph.edges) for graph in graphs}) == n
    assert len(ergm.simulate_statistics(*arguments, seed=1)) == n
