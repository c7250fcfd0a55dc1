"""`spatial.fit` against closed forms, importance sampling, glmmTMB and simulated truth."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import geopandas
import libpysal
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import xarray
from scipy import special, stats
from scipy.spatial.distance import cdist

from netlab import datasets, spatial
from netlab.spatial import Prior
from netlab.spatial.formula import Formula
from netlab.spatial.grid import KNOT_STEP, Grid, Knots
from netlab.spatial.neighbours import Areas
from netlab.spatial.places import KERNELS
from netlab.spatial.sampling import run_settings, sample

SHORT = {"chains": 2, "seed": 1}
MEUSE = "log(zinc) ~ sqrt(distance) + gp(x, y, kernel='exponential')"


def assert_weighted_quartiles(fit, prior, log_weight):
    """Hold the posterior to draws from the prior, weighted by their likelihood."""
    weight, draws = special.softmax(log_weight), fit.draws()
    assert 1 / (weight @ weight) > 2000
    for name, values in prior.items():
        for level in (0.25, 0.5, 0.75):
            share = weight @ (values < np.quantile(draws[name], level))
            assert share == pytest.approx(level, abs=0.06), (name, level)


@pytest.fixture(scope="module")
def meuse():
    return spatial.fit(datasets.meuse(), MEUSE, family="gaussian", seed=1)


@pytest.fixture(scope="module")
def chicks():
    table = datasets.ticks()
    table.loc[[0, 5], "ticks"] = np.nan
    formula = "ticks ~ C(year) + height + (1|location/brood)"
    return spatial.fit(table, formula, family="negative_binomial", **SHORT)


def test_ticks_and_zinc_match_glmmtmb(meuse):
    formula = "ticks ~ C(year) + height + (1|chick) + (1|brood) + (1|location)"
    ticks = spatial.fit(datasets.ticks(), formula, family="poisson", draws=600, **SHORT)
    for fit, name, estimate, error in [
        (ticks, "height", -0.02376, 0.003443),
        (meuse, "sqrt(distance)", -2.569, 0.2245),
    ]:
        median, sd = fit.summary().loc[name, ["median", "sd"]]
        assert abs(median - estimate) < error / 2 and 0.8 < sd / error < 1.4


def test_a_gaussian_mean_and_slope_have_their_conjugate_posterior():
    table = pd.DataFrame(
        {"x": [1, 1, 2, 4, 4, 7], "y": [3, 2, 6, 5, 9, 9], "o": [0, 1, 0, 0, 2, 0]}
    )
    priors = {"Intercept": (1, 2), "x": (0.5, 0.4), "sigma": Prior("fixed", 1.5)}
    draws = spatial.fit(
        table, "y ~ x + offset(o)", family="gaussian", priors=priors, **SHORT
    ).draws()
    X, precision = np.column_stack([np.ones(6), table.x]), np.diag([2**-2, 0.4**-2])
    covariance = np.linalg.inv(precision + X.T @ X / 1.5**2)
    mean = covariance @ (precision @ [1, 0.5] + X.T @ (table.y - table.o) / 1.5**2)
    found = np.array([draws["Intercept"], draws["x"]])
    assert np.all(abs(found.mean(axis=1) - mean) < 0.1 * np.sqrt(covariance.diagonal()))
    assert np.cov(found) == pytest.approx(covariance, rel=0.15)


@pytest.mark.parametrize("family", ["binomial", "gaussian", "negative_binomial"])
def test_crossed_groups_and_slopes_match_importance_sampling(family):
    a, b, x = (
        np.array([0, 0, 1, 1, 2, 2]),
        np.array([0, 1, 0, 1, 1, 1]),
        np.array([1, 2, 0, -1, 1, 1]),
    )
    y, rng, n = np.array([0, 3, 0, 1, 2, 4]), np.random.default_rng(1), 400_000
    prior = {"Intercept": rng.normal(0.5, 0.7, n)}
    prior |= {name: rng.exponential(0.6, n) for name in ["sd(a)", "sd(x|a)", "sd(b)"]}
    priors = {"Intercept": (0.5, 0.7), "sd(a)": 0.6, "sd(x|a)": 0.6, "sd(b)": 0.6}
    eta = prior["Intercept"] + prior["sd(a)"] * rng.normal(size=(3, n))[a]
    eta += prior["sd(x|a)"] * rng.normal(size=(3, n))[a] * x[:, None]
    eta = (eta + prior["sd(b)"] * rng.normal(size=(2, n))[b]).T
    if family == "binomial":
        options, likelihood = {"trials": "n"}, stats.binom.pmf(y, 4, special.expit(eta))
    elif family == "gaussian":
        options, priors["sigma"], prior["sigma"] = {}, 1.5, rng.exponential(1.5, n)
        likelihood = stats.norm.pdf(y, eta, prior["sigma"][:, None])
    else:
        options, priors["zero(Intercept)"] = {"zero_inflation": "~ 1"}, (-1, 1)
        prior |= {
            "zero(Intercept)": rng.normal(-1, 1, n),
            "overdispersion": abs(rng.normal(size=n)),
        }
        phi, zero = prior["overdispersion"][:, None] ** -2, special.expit(prior["zero(Intercept)"])
        count = stats.nbinom.pmf(y, phi, phi / (phi + np.exp(eta)))
        likelihood = zero[:, None] * (y == 0) + (1 - zero[:, None]) * count
    table = pd.DataFrame({"a": a, "b": b, "x": x, "y": y, "n": 4})
    fit = spatial.fit(table, "y ~ (x||a) + (1|b)", family=family, priors=priors, **options, **SHORT)
    assert_weighted_quartiles(fit, prior, np.log(likelihood + 1e-300).sum(axis=1))


def test_a_binomial_with_extra_zeros_is_the_occupancy_model():
    seen, visits = np.array([0, 0, 0, 0, 1, 2, 3, 2]), np.array([4, 4, 2, 4, 4, 4, 4, 3])
    rng = np.random.default_rng(1)
    prior = {name: rng.normal(0, 1.5, 100_000) for name in ["Intercept", "zero(Intercept)"]}
    detection, absent = (special.expit(values)[:, None] for values in prior.values())
    likelihood = absent * (seen == 0) + (1 - absent) * stats.binom.pmf(seen, visits, detection)
    table = pd.DataFrame({"seen": seen, "visits": visits})
    options = {"trials": "visits", "zero_inflation": "~ 1", "priors": {"Intercept": (0, 1.5)}}
    fit = spatial.fit(table, "seen ~ 1", family="binomial", **options, **SHORT)
    assert_weighted_quartiles(fit, prior, np.log(likelihood).sum(axis=1))
    assert fit.check(seed=1).summary()["p"].between(0.1, 0.9).all()


@pytest.mark.parametrize("place", [[0, 1, 2, 3, 4], [0, 1, 1, 2, 3, 3, 4]])
def test_a_gaussian_process_matches_its_marginal_likelihood(place):
    """With one row at each place the process is integrated out, and with more it is sampled."""
    rng, n, repeats = np.random.default_rng(1), 60_000, len(place) > 5
    x = np.array([0, 0.4, 1, 2.5, 3])[place]
    y = np.sin(x) + rng.normal(0, 0.4, len(x))
    priors = {"Intercept": (0, 1), "sd(gp)": 1, "sigma": 0.5, "range": (0.5, 4)}
    prior = {"sd(gp)": rng.exponential(1, n), "sigma": rng.exponential(0.5, n)}
    prior["range"] = np.exp(rng.normal(np.log(2) / 2, np.log(8) / 3.29, n))
    if repeats:
        priors["sd(place)"], prior["sd(place)"] = 0.3, rng.exponential(0.3, n)
    s, sigma, reach, own = (np.reshape(v, (-1, 1, 1)) for v in [*prior.values(), 0][:4])
    d = abs(x[:, None] - x)
    V = 1 + s**2 * np.exp(-d / reach) + own**2 * (d == 0) + sigma**2 * np.eye(len(x))
    log_weight = -0.5 * (np.linalg.slogdet(V)[1] + np.linalg.solve(V, y) @ y)
    formula, table = "y ~ gp(x, kernel='exponential')", pd.DataFrame({"x": x, "y": y})
    fit = spatial.fit(table, formula, family="gaussian", priors=priors, **SHORT)
    assert_weighted_quartiles(fit, prior, log_weight)


def test_bym2_with_an_island_and_a_blank_area_matches_importance_sampling():
    graph = nx.Graph([("a", "b"), ("b", "c"), ("d", "e")])
    graph.add_node("island")
    table = pd.DataFrame({"y": [5, 3, np.nan, 0, 1, 4], "e": [2, 2, 1, 2, 1, 3]}, index=list(graph))
    rng, n = np.random.default_rng(1), 300_000
    # The ICAR on a path has independent steps. These are the geometric means of its variances.
    row = np.vstack([np.zeros(n), rng.normal(size=(2, n)).cumsum(axis=0)])
    row, pair = (row - row.mean(axis=0)) / (50 / 729) ** (1 / 6), rng.normal(size=n)
    smooth = np.vstack([row, pair, -pair, rng.normal(size=n)])
    sd, share, level = rng.exponential(1, n), rng.beta(2, 1, n), rng.normal(0, 0.5, n)
    effect = sd * (share**0.5 * smooth + (1 - share) ** 0.5 * rng.normal(size=(6, n)))
    mean = table.e.to_numpy() * np.exp(level + effect).T
    log_weight = np.nansum(stats.poisson.logpmf(table.y, mean), axis=1)
    options = {"neighbours": graph, "priors": {"Intercept": (0, 0.5), "share": (2, 1)}}
    fit = spatial.fit(table, "y ~ offset(log(e)) + bym2()", family="poisson", **options, **SHORT)
    assert_weighted_quartiles(fit, {"Intercept": level, "sd(bym2)": sd, "share": share}, log_weight)
    exceeds = (fit.predict_draws(draws=2000, seed=1) > table.e).mean()
    right = special.softmax(log_weight) @ (mean > table.e.to_numpy())
    assert exceeds.to_numpy() == pytest.approx(right, abs=0.05)


def test_joint_draws_have_the_mean_and_covariance_of_universal_kriging():
    table, new = datasets.meuse()[::4], datasets.meuse_grid().iloc[[0, 1, 5, 900]]
    held = {"sd(gp)": 0.4, "range": 300, "sigma": 0.2}
    priors = {name: Prior("fixed", value) for name, value in held.items()}
    priors |= {"Intercept": (0, 10), "sqrt(distance)": (0, 10)}
    fit = spatial.fit(table, MEUSE, family="gaussian", priors=priors, seed=1)
    both = pd.concat([table, new])
    X, n = np.column_stack([np.ones(len(both)), both.distance**0.5]), len(table)
    K = 100 * X @ X.T + 0.16 * np.exp(-cdist(both[["x", "y"]], both[["x", "y"]]) / 300)
    slopes = np.linalg.solve(K[:n, :n] + 0.04 * np.eye(n), K[:n, n:]).T
    draws = fit.predict_draws(new, draws=4000, seed=1)
    assert draws.mean().to_numpy() == pytest.approx(slopes @ np.log(table.zinc), abs=0.03)
    assert draws.cov().to_numpy() == pytest.approx(K[n:, n:] - slopes @ K[:n, n:], abs=0.012)
    alone = fit.predict(new, seed=1)
    assert alone["expected_high"].to_numpy() == pytest.approx(draws.quantile(0.975), abs=0.08)


def test_two_small_plots_far_apart_keep_their_range():
    rng = np.random.default_rng(1)
    xy = rng.uniform(0, 10, (60, 2)) + np.repeat([[0, 0], [30_000, 0]], 30, axis=0)
    effect = np.linalg.cholesky(np.exp(-0.11 * cdist(xy, xy) ** 2) + 0.01 * np.eye(60))
    table = pd.DataFrame(xy, columns=["x", "y"])
    table["count"] = rng.poisson(np.exp(2 + effect @ rng.normal(size=60)))
    rhosq = spatial.fit_gp(table, coordinates=["x", "y"], **SHORT).summary().loc["rhosq"]
    assert 0.03 < rhosq["2.5%"] < 0.11 < rhosq["97.5%"] < 0.4


@pytest.mark.parametrize("name", KERNELS)
def test_roots_interpolated_halfway_give_the_kernel(name):
    points = np.random.default_rng(1).uniform(0, 4, (25, 2))
    logs, d = np.arange(-3, 3, KNOT_STEP), cdist(points, points)
    matrices = [spatial.kernel(d, np.exp(-2 * x), name) for x in logs]
    grid = Grid.of(Knots(logs, 0 * logs, []), np.eye(25), matrices, 25)
    for reach in np.exp(logs[1:-2] + KNOT_STEP / 2):
        assert abs(grid.covariance(reach) - spatial.kernel(d, reach**-2, name)).max() < 0.005


def test_kfold_by_group_has_the_closed_form_of_a_new_group():
    table = pd.DataFrame({"g": list("aabbcc"), "y": [1.0, 1.4, -0.5, 0.1, 3.0, 2.2]})
    priors = {"Intercept": (0, 2), "sd(g)": Prior("fixed", 1), "sigma": Prior("fixed", 0.05)}
    fit = spatial.fit(table, "y ~ (1|g)", family="gaussian", priors=priors, **SHORT)
    found = fit.kfold(by="g", seed=1)
    V = 4 + (table.g.to_numpy()[:, None] == table.g.to_numpy()) + 0.05**2 * np.eye(6)
    for row, group in table.g.items():
        rest = (table.g != group).to_numpy()
        slopes = np.linalg.solve(V[np.ix_(rest, rest)], V[rest, row])
        sd = np.sqrt(V[row, row] - slopes @ V[rest, row])
        right = stats.norm.logpdf(table.y[row], slopes @ table.y[rest], sd)
        assert found.rows.loc[row, "elpd"] == pytest.approx(right, abs=0.15)
    by_group = found.rows["elpd"].groupby(table.g).sum()
    assert found.summary().loc["se", "value"] == pytest.approx(3 * by_group.sem())
    with ThreadPoolExecutor(2) as pool:
        assert fit.kfold(by="g", executor=pool, seed=1).rows.equals(found.rows)


def test_blocks_are_compact_and_a_geodataframe_is_a_table():
    table = datasets.meuse()[::5]
    shapes = geopandas.points_from_xy(table.x, table.y, crs=28992)
    frame = geopandas.GeoDataFrame(table.drop(columns=["x", "y"]), geometry=shapes)
    fit = spatial.fit(frame, "log(zinc) ~ gp(geometry)", family="gaussian", **SHORT)
    assert 100 < fit.summary().loc["range", "median"] < 3000
    moved = pd.DataFrame(frame.to_crs(4289))  # A merge can leave shapes in a plain table.
    same = [fit.predict(rows[:3], seed=1)["expected"] for rows in (frame, moved)]
    assert same[0].to_numpy() == pytest.approx(same[1], abs=0.05)
    with pytest.raises(ValueError, match="new places have no CRS"):
        fit.predict(frame.set_crs(None, allow_override=True))
    rows = fit.kfold(2, blocks=True, seed=1).rows
    assert table.y.groupby(rows["fold"]).std().mean() < 0.7 * table.y.std()


def test_a_first_run_on_few_places_seldom_diverges_where_sigma_nears_zero():
    table = datasets.meuse()[::5].nlargest(16, "y")
    model = spatial.fit(table, "log(zinc) ~ gp(x, y)", family="gaussian", **SHORT).model
    settings, rng = run_settings(model) | {"check": False}, np.random.default_rng(1)
    traces = [sample(model, rng, settings)[0] for _ in range(8)]
    assert sum(trace["sample_stats"]["diverging"].values.any() for trace in traces) <= 3


def test_a_pysal_graph_gives_the_covariance_of_its_networkx_twin():
    weights = libpysal.weights.lat2W(3, 4)
    twin = Areas.of(nx.convert_node_labels_to_integers(nx.grid_2d_graph(3, 4)), None)
    for graph in (weights, libpysal.graph.Graph.from_W(weights).transform("r")):
        areas = Areas.of(graph, None)
        order = areas.labels.get_indexer(twin.labels)
        assert areas.between(order, order) == pytest.approx(twin.matrix)


def test_blank_outcomes_are_predicted_and_new_groups_are_less_certain(chicks):
    predicted = chicks.predict(seed=1)
    assert (len(chicks.data), len(predicted)) == (401, 403)
    assert predicted.loc[0, "expected"] == pytest.approx(predicted.loc[1, "expected"])  # one brood
    new = chicks.predict(chicks.table[:1].assign(brood=9999, location=9999), seed=1)
    widths = [row.expected_high / row.expected_low for row in (new.iloc[0], predicted.iloc[10])]
    assert widths[0] > 2 * widths[1]
    with pytest.raises(ValueError, match="1998 in row 0.*knows only"):
        chicks.predict(chicks.table[:1].assign(year=1998))


def test_a_check_passes_a_fair_model_and_fails_a_poor_one(chicks):
    assert chicks.check(seed=1).summary()["p"].between(0.02, 0.98).all()
    poor = spatial.fit(datasets.ticks(), "ticks ~ height", family="poisson", **SHORT).check(seed=1)
    assert (poor.summary().loc[["sd", "zeros", "deviance"], "p"] == 0).all()
    assert poor.plot().lines[-1].get_ydata()[0] == np.mean(datasets.ticks()["ticks"] == 0)


def test_a_fit_pickles_and_its_trace_saves_to_netcdf(chicks, meuse, tmp_path):
    for fit in (chicks, meuse):
        again = pickle.loads(pickle.dumps(fit))
        assert again.predict(fit.table[:3], seed=1).equals(fit.predict(fit.table[:3], seed=1))
        fit.trace.to_netcdf(path := tmp_path / f"{len(fit.data)}.nc")
        with xarray.open_datatree(path) as saved:
            assert saved["posterior"].dataset.equals(fit.trace["posterior"].dataset)


TABLE = pd.DataFrame({"y": [0, 2, 1, 4], "x": [1, 2, 3, 5], "g": list("aabb"), "a b": [1, 0, 0, 1]})


@pytest.mark.parametrize(
    ("formula", "columns", "groups"),
    [
        ("y ~ 1", ["Intercept"], []),
        ("y ~ x - 1 + (1 | g)", ["x"], ["g"]),
        ("y ~ x * g", ["Intercept", "x", "g[T.b]", "x:g[T.b]"], []),
        ("y ~ center(x) + (0 + x | g)", ["Intercept", "center(x)"], ["x|g"]),
        ("y ~ `a b` + (1 | g / `a b`)", ["Intercept", "a b"], ["g", "g:a b"]),
        ("y ~ I(x / 2) + (1 + x || g)", ["Intercept", "I(x ÷ 2)"], ["g", "x|g"]),
    ],
)
def test_a_formula_gives_its_columns_and_groups(formula, columns, groups):
    reader = Formula.of(formula, TABLE)
    rows = reader.read(TABLE)
    assert (list(rows.X), list(rows.groups)) == (columns, groups)
    assert reader.read(TABLE[3:]).X.equals(rows.X[3:])


@pytest.mark.parametrize(
    ("formula", "changes", "options", "says"),
    [
        ("y", {}, {}, "reads like"),
        ("y ~ X", {}, {}, "Did you mean 'x'"),
        ("y ~ (1|h)", {}, {}, "no column 'h'"),
        ("y ~ (1|g", {}, {}, "brackets"),
        ("y ~ (x|g)", {}, {}, r"write \(x \|\| g\)"),
        ("y ~ x * (1|g)", {}, {}, "term by itself"),
        ("y ~ x", {"x": [1, None, 2, 3]}, {}, "'x' has nan in row 1"),
        ("y ~ x", {"x": [1, "n/a", 2, 3]}, {}, "'n/a' in row 1"),
        ("y ~ g", {"g": ["a", None, "b", "b"]}, {}, "'g' has .* in row 1"),
        ("y ~ (1|g)", {"g": ["a", "a ", "b", "b"]}, {}, "only in spaces"),
        ("y ~ offset(log(x - 1))", {}, {}, "-inf in row 0"),
        ("y ~ x + I(2 * x)", {}, {}, "combination"),
        ("y ~ x", {"y": [0, 1.5, 1, 2]}, {}, "1.5 in row 1.*whole"),
        ("y ~ x", {}, {"family": "binomial"}, "2, 4 in row 1, 3.*trials="),
        ("y ~ x", {}, {"family": "binomial", "trials": "a b"}, "up to 'a b'"),
        ("y ~ x", {}, {"family": "gaussian", "zero_inflation": "~ 1"}, "for counts"),
        ("y ~ x", {}, {"family": "binomial", "zero_inflation": "~ 1"}, "binomial with trials"),
        ("y ~ x", {}, {"family": "normal"}, "no family"),
        ("y ~ x", {}, {"priors": {"x": 1}}, r"pair \(mean, sd\)"),
        ("y ~ gp(x, kernal='matern32')", {}, {}, "Did you mean 'kernel'"),
        ("y ~ gp(x)", {}, {"priors": {"range": (5, 2)}}, r"pair \(low, high\)"),
        ("y ~ gp(`a b`)", {}, {}, "2 places"),
        ("y ~ gp(at)", {"at": geopandas.points_from_xy([1, 2, 3, 4], [50] * 4)}, {}, "no CRS"),
        ("y ~ gp(x, decimalLatitude)", {"decimalLatitude": 50}, {}, "not planar"),
        ("y ~ bym2(g)", {}, {}, "neighbours="),
        (
            "y ~ bym2(g)",
            {},
            {"neighbours": libpysal.weights.lat2W(2, 2)},
            "its own are 0, .*set_index",
        ),
        ("y ~ bym2(g)", {}, {"neighbours": nx.path_graph("aB")}, "'b', 'b' in row 2, 3"),
        ("y ~ x", {}, {"neighbours": nx.path_graph("ab")}, r"needs a bym2\(\)"),
    ],
)
def test_bad_input_is_refused_by_column_and_row(formula, changes, options, says):
    with pytest.raises(ValueError, match=says):
        spatial.fit(TABLE.assign(**changes), formula, **{"family": "poisson", **options})


def test_codes_stored_as_text_are_not_taken_for_a_trend():
    table = pd.DataFrame({"y": [1, 2, 3, 5, 2, 4], "region": ["01", "02", "10"] * 2})
    with pytest.raises(ValueError, match=r"digits as text. For a factor, write C\(region\)"):
        spatial.fit(table, "y ~ region", family="poisson")
