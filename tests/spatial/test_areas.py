"""Moran's I, and the input of BYM2. Its posterior is tested with chapter 16."""

from itertools import permutations

import esda
import geopandas
import libpysal
import networkx as nx
import numpy as np
import pandas as pd
import pytest

from netlab.spatial import areas

ROW = nx.path_graph("abc")
ONES = pd.Series(1, list("abc"))


def test_morans_i_averages_minus_one_over_n_minus_one_over_all_shuffles():
    graph = nx.Graph([(0, 1), (1, 2), (0, 2), (2, 3)])
    graph.add_node(4)
    values = [areas.morans_i(graph, dict(enumerate(x))) for x in permutations([1, 2, 4, 8, 9])]
    assert np.mean(values) == pytest.approx(-1 / 4)


def test_morans_i_of_a_wave_on_a_ring_is_the_cosine_of_its_step():
    wave = pd.Series(np.cos(2 * np.pi * np.arange(12) / 12)).sample(frac=1, random_state=1)
    assert areas.morans_i(nx.cycle_graph(12), wave) == pytest.approx(np.cos(np.pi / 6))


def test_weighted_one_way_neighbours_give_pysals_morans_i():
    rng = np.random.default_rng(1)
    points = rng.uniform(size=(30, 2))
    weights, values = libpysal.weights.KNN(points, 4), pd.Series(points[:, 0] + rng.normal(size=30))
    weights = libpysal.weights.W(weights.neighbors, {k: rng.uniform(size=4) for k in range(30)})
    right = esda.Moran(values, weights, transformation="O", permutations=0)
    graph = nx.from_numpy_array(weights.full()[0], create_using=nx.DiGraph)
    assert areas.morans_i(weights, values) == pytest.approx(right.I)
    assert areas.morans_i(graph, values) == pytest.approx(right.I)
    assert areas.morans_i(graph, values, weight=None) != pytest.approx(right.I)


def test_the_permutation_test_has_the_p_value_of_all_arrangements():
    graph, values = nx.path_graph(5), [1, 4, 2, 8, 9]
    every = np.array([areas.morans_i(graph, dict(enumerate(x))) for x in permutations(values)])
    test = areas.morans_test(graph, dict(enumerate(values)), permutations=4000, seed=1)
    assert test.p_value == pytest.approx(np.mean(every >= every[0] - 1e-12), abs=0.02)


def test_morans_i_refuses_a_flat_map():
    with pytest.raises(ValueError, match="not all equal"):
        areas.morans_i(ROW, ONES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((geopandas.GeoSeries.from_xy([0], [0]), ONES, ONES), "build_contiguity"),
        ((nx.path_graph(3), ONES, ONES), "vertices are 0, 1, 2"),
        ((ROW, 0 * ONES, ONES), "no number above 0"),
        ((ROW, [1, 1, 1], ONES), "labelled"),
        ((ROW, ONES[:2], ONES), "finite number for 'c'"),
        ((ROW, {**ONES, "d": 1}, ONES), "add an island"),
        ((ROW, pd.concat([ONES, ONES]), ONES), "repeats"),
        ((ROW, ONES / 2, ONES), "whole number"),
        ((ROW, ONES, 0 * ONES), "above 0"),
        ((ROW, ONES, ONES, ONES.to_frame("x")), "same in every area"),
        ((nx.empty_graph(5001), ONES, ONES), "limit"),
    ],
)
def test_bym2_names_what_is_wrong_with_its_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        areas.sample_bym2(*arguments)
