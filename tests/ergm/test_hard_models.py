"""Gaps among the degrees, models near a phase transition, tapers and the late log-likelihood."""

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, special

import netlab
from netlab import ergm
from netlab.ergm import result

EDGES = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (1, 5), (1, 3)]


def pupils(n):
    """Each names 3 to 6 friends, or nobody."""
    rng, graph = np.random.default_rng(n), nx.empty_graph(n, nx.DiGraph)
    for v, k in enumerate(rng.choice([0, 3, 4, 5, 6], n)):
        graph.add_edges_from((v, (v + 1 + w) % n) for w in rng.choice(n - 1, k, replace=False))
    return graph


@pytest.mark.parametrize(("n", "blank"), [(100, False), (30, True)])
def test_a_gap_among_the_degrees_is_crossed(n, blank):
    graph, k = pupils(n), np.delete(np.arange(n), [1, 2])
    degrees = np.array([d for _, d in graph.out_degree])
    first = int(np.flatnonzero(degrees == 4)[0])
    graph.graph["unobserved"] = [(first, next(iter(nx.non_neighbors(graph, first))))] * blank

    def loss(coef):  # the rows are independent, and the blank pair may or may not be a tie
        total = special.logsumexp(coef * k, b=special.comb(n - 1, k))
        return n * total - coef * degrees.sum() - blank * np.logaddexp(0, coef)

    best = optimize.minimize_scalar(loss, (-4, -3))
    se = ((loss(best.x + 0.01) + loss(best.x - 0.01) - 2 * best.fun) / 1e-4) ** -0.5
    fit = ergm.fit(graph, "edges + odegree(1:2)", seed=1)
    assert list(fit.coef[1:]) == [-np.inf, -np.inf]
    assert fit.coef["edges"] == pytest.approx(best.x, abs=0.2 * se)
    assert fit.se["edges"] == pytest.approx(se, rel=0.12)
    assert fit.loglik == pytest.approx(-best.fun, abs=4 * fit.loglik_se)
    assert fit.aic == pytest.approx(2 - 2 * fit.loglik)


def test_a_gap_that_no_move_can_cross_is_refused_by_name():
    graph = nx.disjoint_union(nx.complete_graph(4), nx.path_graph(12))
    with pytest.raises(ValueError, match="'esp1' has an infinite coefficient"):
        ergm.fit(graph, "edges + esp(1)", seed=1)


def test_a_decay_near_zero_gets_one_verdict_from_ten_seeds():
    graph = netlab.datasets.florentine("business")
    fits = [ergm.fit(graph, "edges + gwesp()", seed=seed) for seed in range(10)]
    assert all(0 <= fit.coef["gwesp.decay"] < 0.05 for fit in fits)


def test_a_model_beside_a_denser_phase_is_fitted_from_ten_seeds():
    counts = [57, 51, 30, 28, 18, 10, 2, 4, 1, 2, 1, 0, 0, 1]  # by degree, in R's faux.mesa.high
    graph = nx.havel_hakimi_graph(np.repeat(range(14), counts).tolist())
    graph.add_nodes_from(range(205))
    fits = [ergm.fit(graph, "edges + gwdegree(1)", seed=seed) for seed in range(10)]
    assert max((abs(fit.coef - fits[0].coef) / fit.se).max() for fit in fits) < 0.25


def test_a_decay_that_runs_to_zero_is_reported_at_its_boundary():
    graph = nx.disjoint_union_all([nx.windmill_graph(3, 3), nx.path_graph(9), nx.cycle_graph(3)])
    fit, held = (ergm.fit(graph, f"edges + gwesp({x})", seed=1) for x in ("", 0))
    assert fit.coef["gwesp.decay"] == 0 and np.isnan(fit.se["gwesp.decay"])
    assert "boundary" in repr(fit)
    assert (abs(fit.coef.to_numpy()[:2] - held.coef) / held.se).max() < 0.25


def test_a_start_from_which_the_chains_run_away_is_no_degeneracy(shipped):
    graph, formula = shipped["coleman_fall"], "edges + mutual + twopath + gwesp(0.25)"
    usual = ergm.fit(graph, formula, seed=1)
    for start in ({"edges": -1.0, "twopath": 0.1}, usual.coef):
        fit = ergm.fit(graph, formula, start=start, seed=2)
        assert (abs(fit.coef - usual.coef) / usual.se).max() < 0.25


def test_a_tapered_fit_matches_enumeration(small):
    world, formula = small[False], "edges + triangle + kstar(2)"
    graph, table = world.graph(EDGES), world.table(formula)
    observed = table[world.matching(graph)][0]
    taper = 1 / (4 * observed)

    def estimate(centre):
        price = (table - centre) ** 2 @ taper
        return optimize.minimize(
            lambda coef: special.logsumexp(table @ coef - price) - centre @ coef,
            np.zeros(3),
            tol=1e-10,
        )

    # The centre moves with the data, so the standard errors come from the whole estimator's slope.
    best = estimate(observed)
    slope = np.array(
        [(estimate(observed + h).x - estimate(observed - h).x) / 0.02 for h in 0.01 * np.eye(3)]
    )
    p = special.softmax(table @ best.x - (table - observed) ** 2 @ taper)
    se = np.sqrt(np.diag(slope.T @ np.cov(table.T, aweights=p, ddof=0) @ slope))
    fit = ergm.fit(graph, formula, tapered=True, seed=1)
    assert list(fit.taper) == pytest.approx(taper)
    assert (abs(fit.coef - best.x) / se).max() < 0.2
    assert list(fit.se) == pytest.approx(se, rel=0.12)
    assert fit.loglik == pytest.approx(-best.fun, abs=4 * fit.loglik_se)
    toggled = table[world.matching(world.graph([*EDGES, (0, 4)]))][0] - observed
    expected = special.expit(toggled @ fit.coef - toggled**2 @ taper)
    assert fit.tie_probabilities()[0, 4] == pytest.approx(expected)


def test_a_tapered_fit_matches_ergmx():
    fit = ergm.fit(nx.karate_club_graph(), "edges + kstar(2) + triangle", tapered=True, seed=1)
    coef, se = [-3.694, 0.163, 0.160], [0.184, 0.0192, 0.137]  # ergm_tapered, the mean of two seeds
    assert (abs(fit.coef - coef) / se).max() < 0.25
    assert list(fit.se) == pytest.approx(se, rel=0.15)


def test_the_way_on_from_a_degenerate_model_works(shipped):
    graph, formula = shipped["coleman_fall"], "edges + mutual + ttriple"
    with pytest.raises(netlab.DegeneracyError, match="tapered=True"):
        ergm.fit(graph, formula, seed=1)
    fit = ergm.fit(graph, formula, tapered=True, seed=1)
    assert fit.diagnostics(seed=1).summary()["gap"].abs().max() < 0.25


def test_the_loglik_waits_until_it_is_asked_for_and_follows_the_seed(shipped, monkeypatch):
    monkeypatch.setattr(result, "CHEAP", 0)
    early, late = (
        ergm.fit(shipped["sampson"], "edges + mutual + gwesp(0.5)", seed=3) for _ in "ab"
    )
    loglik = early.loglik
    late.simulate(seed=1)
    assert "AIC" in repr(early) and "Ask for this fit's .loglik" in repr(late)
    assert late.loglik == loglik


def test_the_logliks_error_covers_the_truth_with_an_infinite_coefficient(small):
    world = small[False]
    graph = world.graph([(0, 1), (1, 2), (2, 3), (3, 4), (1, 4), (0, 5), (2, 5)])
    truth = world.maximum(world.table("edges"), graph, world.statistics["triangle"] == 0)[2]
    fits = [ergm.fit(graph, "edges + triangle", seed=seed) for seed in range(20)]
    z = np.array([(fit.loglik - truth) / fit.loglik_se for fit in fits])
    assert abs(z.mean()) < 0.8 and (z**2).mean() < 2.2


def test_marginal_effects_are_the_slope_of_the_mean_probability(shipped):
    graph, formula = shipped["sampson"], "edges + mutual + nodematch('group')"
    fit, rows = ergm.fit(graph, formula), ergm.change_statistics(graph, formula).to_numpy()

    def effects(coef):
        rise = (
            special.expit(rows @ coef[:, None] + 1e-6 * coef) - special.expit(rows @ coef)[:, None]
        )
        return rise.mean(axis=0) / 1e-6

    coef, table = fit.coef.to_numpy(), fit.marginal_effects()
    slope = np.array([(effects(coef + h) - effects(coef - h)) / 2e-3 for h in 1e-3 * np.eye(3)])
    assert list(table["estimate"]) == pytest.approx(effects(coef)[1:], rel=1e-4)
    assert list(table["se"]) == pytest.approx(
        np.diag(slope.T @ fit.covariance @ slope)[1:] ** 0.5, rel=1e-3
    )
    high = np.exp(fit.coef + 1.644854 * fit.se)
    assert list(fit.odds_ratios(0.9)["95%"]) == pytest.approx(list(high))


def test_the_triad_census_can_be_checked(shipped):
    graph = shipped["sampson"]
    gof = ergm.fit(graph, "edges + mutual").gof(5, statistics=["triad census"], seed=1)
    assert gof.observed["triad census"].to_dict() == nx.triadic_census(graph)
    assert (gof.simulated["triad census"].sum(axis=1) == 816).all()


def test_a_table_for_a_paper_keeps_its_labels_as_text(shipped):
    fit = ergm.fit(shipped["sampson"], "edges + mutual")
    table = ergm.compare({"<b>": fit}, labels={"mutual": "50% & more"}, digits=1, stars=True)
    assert table.summary().iloc[0].to_dict() == {"<b>": "2.3*** (0.4)"}
    assert r"50\% \& more & 2.3$^{***}$ (0.4)" in table.to_latex()
    assert "&lt;b&gt;" in table.to_html() and "<b>" not in table.to_html()
    with pytest.raises(ValueError, match="Did you mean 'mutual'"):
        ergm.compare([fit], labels={"mutal": "Reciprocity"})


def test_an_unobserved_pair_does_not_hide_an_estimate_of_plus_infinity():
    graph = nx.cycle_graph(12)
    graph.add_edges_from([(0, 4), (2, 7), (3, 9), (0, 6), (0, 8)])
    graph.graph["unobserved"] = [(1, 5)]
    assert ergm.fit(graph, "edges + degrange(2)", seed=1).coef["deg2+"] == np.inf
    graph.remove_edge(0, 1)  # node 1 now reaches degree 2 only if the unobserved pair is tied
    assert ergm.fit(graph, "edges + concurrent", seed=1).coef["concurrent"] == np.inf
