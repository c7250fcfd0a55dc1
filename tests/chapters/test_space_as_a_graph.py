"""Chapter 16: the ICAR against closed forms, and BYM2 against simulated truth."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from netlab.spatial import Prior, areas, stan
from netlab.spatial.neighbours import scaled_icar


@pytest.fixture(scope="module")
def chapter(definitions):
    return definitions("16-space-as-a-graph")


def archipelago(side):
    """A mainland, a long chain, a pair and three islands, with their vertices interleaved."""
    pieces = [nx.grid_2d_graph(side, side), nx.path_graph(2 * side), nx.path_graph(2)]
    joined = nx.disjoint_union_all([*pieces, nx.empty_graph(3)])
    graph = nx.empty_graph(np.random.default_rng(1).permutation(len(joined)).tolist())
    graph.add_edges_from(joined.edges)
    return graph


def test_the_icar_variance_on_a_ring_has_its_closed_form(chapter):
    variances = chapter.icar_covariance(nx.cycle_graph(30)).diagonal()
    assert variances == pytest.approx((30**2 - 1) / (12 * 30))


def test_stan_and_the_chapter_centre_and_scale_every_component_alike(chapter):
    graph = archipelago(3)
    # The counts say nothing of effects so small, so their posterior is their prior.
    ones, priors = pd.Series(1, list(graph)), {"sigma": Prior("fixed", 0.01)}
    trace = areas.sample_bym2(graph, ones, ones, priors=priors, seed=1, chains=2, check=False)
    rng = np.random.default_rng(1)
    by_hand = pd.DataFrame([chapter.scaled_icar(graph, rng) for _ in range(1000)])
    in_stan = chapter.draws_of(trace, "smooth")
    for draws in (by_hand, in_stan):
        for members in map(list, nx.connected_components(graph)):
            assert np.exp(np.log(draws[members].var()).mean()) == pytest.approx(1, abs=0.15)
            if len(members) > 1:
                assert draws[members].sum(axis=1).abs().max() < 1e-4
    assert in_stan.corr().to_numpy() == pytest.approx(by_hand.corr().to_numpy(), abs=0.15)


def test_sample_bym2_has_the_plain_programs_variables_and_posterior():
    graph, rng = archipelago(2), np.random.default_rng(1)
    graph = nx.convert_node_labels_to_integers(graph)
    n, (first, second) = len(graph), np.transpose(graph.edges) + 1
    x, y = pd.DataFrame({"x": rng.normal(size=n)}), pd.Series(rng.poisson(rng.lognormal(2, 0.7, n)))
    number = {v: k for k, piece in enumerate(nx.connected_components(graph), 1) for v in piece}
    data = {"n": n, "y": y, "expected": [8] * n, "k": 1, "x": (x - x.mean()) / x.std(ddof=0)}
    data |= {"m": len(first), "first": first, "second": second, "scale": scaled_icar(graph)[1]}
    plain = stan.sample("bym2", data | {"component": [number[v] for v in graph]}, seed=1).posterior
    priors = {"intercept": (0, 2), "beta": (0, 1), "sigma": Prior("half-normal", 1)}
    fast = areas.sample_bym2(graph, y, 0 * y + 8, x, priors=priors, seed=1).posterior
    assert set(fast.data_vars) == set(plain.data_vars)
    for name in plain.data_vars:
        ours, right = (np.concatenate(draws[name].values) for draws in (fast, plain))
        assert np.all(abs(ours.mean(axis=0) - right.mean(axis=0)) < 0.15 * right.std(axis=0)), name
        assert ours.std(axis=0) == pytest.approx(right.std(axis=0), rel=0.12), name


@pytest.mark.parametrize("share", [0.1, 0.9])
def test_bym2_recovers_simulated_truth_on_a_map_in_pieces(chapter, share):
    graph, rng = archipelago(18), np.random.default_rng(2)
    x = pd.Series(rng.normal(5000, 1000, len(graph)), list(graph))
    log_risk = -0.3 + 0.4 * (x - x.mean()) / x.std() + chapter.bym2_effect(graph, 0.6, share, rng)
    expected = pd.Series(rng.uniform(3, 20, len(graph)), list(graph))
    counts = pd.Series(rng.poisson(expected * np.exp(log_risk)), list(graph))
    short = {"chains": 2, "warmup": 300, "draws": 600, "check": False}
    trace = areas.sample_bym2(graph, counts.sort_index(), expected, x.to_frame(), seed=1, **short)
    for name, truth in {"intercept": -0.3, "beta": 0.4, "sigma": 0.6, "share": share}.items():
        low, high = np.quantile(trace.posterior[name], [0.005, 0.995])
        assert low < truth < high < low + 0.7
    draws = chapter.draws_of(trace, "log_risk")
    covered = (draws.quantile(0.05) < log_risk) & (log_risk < draws.quantile(0.95))
    assert covered.mean() == pytest.approx(0.9, abs=0.07)
