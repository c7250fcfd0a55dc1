"""Each design sees what networkx says it should, and knows how it was drawn."""

import copy
import pickle
import subprocess
import sys
import tracemalloc
from collections import Counter
from functools import partial
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy import stats

from netlab import sampling
from netlab.graphs import Network

DESIGNS = {
    "vertices": partial(sampling.vertices, n=8),
    "edges": partial(sampling.edges, n=8),
    "ego": partial(sampling.ego, n=3),
    "snowball": partial(sampling.snowball, n=2, waves=2),
    "random_walk": partial(sampling.random_walk, steps=12),
    "shortest_paths": partial(sampling.shortest_paths, sources=2, targets=3),
}


def labelled(seed, directed):
    """A graph whose labels are of mixed types, in no order, with attributes throughout."""
    graph = nx.gnp_random_graph(25, 0.12, seed=seed, directed=directed)
    nx.set_node_attributes(graph, {v: v % 3 for v in graph}, "group")
    nx.set_edge_attributes(graph, {(u, v): u + v for u, v in graph.edges}, "weight")
    return nx.relabel_nodes(graph, {v: [f"v{-v}", (v, "x"), -v][v % 3] for v in graph})


def ties(graph, pairs=None):
    pairs = graph.edges if pairs is None else pairs
    return {pair if graph.is_directed() else frozenset(pair) for pair in pairs}


def ball(graph, seeds, radius):
    return {v for s in seeds for v in nx.single_source_shortest_path_length(graph, s, radius)}


@pytest.fixture(params=[(seed, directed) for seed in range(4) for directed in (False, True)])
def graph(request):
    return labelled(*request.param)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_sample_is_a_reproducible_part_of_the_graph(graph, name):
    sample = DESIGNS[name](graph, seed=1)
    seen = sample.graph
    assert (sample.design, sample.N, sample.n, sample.m) == (name, 25, len(seen), seen.size())
    assert seen.is_directed() == graph.is_directed()
    assert all(data == graph.nodes[v] for v, data in seen.nodes(data=True))
    assert all(data == graph.edges[u, v] for u, v, data in seen.edges(data=True))
    again = pickle.loads(pickle.dumps(DESIGNS[name](graph, seed=np.random.default_rng(1))))
    assert nx.utils.graphs_equal(seen, again.graph)


def test_vertices_selection_and_trait_see_the_induced_subgraph(graph):
    group = [v for v in graph if graph.nodes[v]["group"] == 1]
    drawn = sampling.vertices(graph, 6, where={"group": [0, 1]}, seed=2)
    assert drawn.N == 17 and all(graph.nodes[v]["group"] < 2 for v in drawn.graph)
    assert nx.utils.graphs_equal(drawn.graph, graph.subgraph(drawn.drawn))
    for sample in sampling.selection(graph, group[::-1]), sampling.trait(graph, "group", 1):
        assert nx.utils.graphs_equal(sample.graph, graph.subgraph(group))


def test_the_ties_of_a_hub_are_found():
    graph = nx.wheel_graph(500)
    assert ties(graph, [(0, 7), (0, 8), (7, 8), (0, 300)]) == ties(
        sampling.selection(graph, [0, 7, 8, 300]).graph
    )


def test_ego_sees_each_ego_graph(graph):
    sample = sampling.ego(graph, 4, seed=3)
    expected = nx.compose_all(nx.ego_graph(graph, v) for v in sample.drawn)
    assert nx.utils.graphs_equal(sample.graph, expected)


@pytest.mark.parametrize("waves", [1, 2, 3, 10**9])
def test_a_snowball_sees_the_ties_of_all_but_its_last_wave(graph, waves):
    sample = sampling.snowball(graph, 2, waves, seed=3)
    assert set(sample.graph) == ball(graph, sample.drawn, waves)
    assert ties(sample.graph) == ties(graph, graph.edges(ball(graph, sample.drawn, waves - 1)))


def test_paths_are_shortest(graph):
    sample = sampling.shortest_paths(graph, 1, 4, seed=3)
    source, *targets = sample.drawn
    whole, seen = (nx.shortest_path_length(g, source) for g in (graph, sample.graph))
    assert [seen.get(v) for v in targets] == [whole.get(v) for v in targets]


def test_a_walk_visits_in_proportion_to_degree():
    graph = nx.krackhardt_kite_graph()
    steps = sampling.random_walk(graph, 40_000, start=9, seed=1).drawn
    assert steps[0][0] == 9 and all(a[1] == b[0] for a, b in zip(steps, steps[1:], strict=False))
    visits = Counter(v for _, v in steps)
    assert [visits[v] / 40_000 for v in graph] == pytest.approx(
        [d / 36 for _, d in graph.degree], abs=0.01
    )


def test_a_walk_ends_at_a_dead_end():
    graph = nx.path_graph(3, nx.DiGraph)
    assert sampling.random_walk(graph, 50, start=0).drawn == [(0, 1), (1, 2)]


def test_every_set_of_vertices_is_equally_likely():
    rng, graph = np.random.default_rng(1), nx.path_graph(6)
    counts = Counter(tuple(sampling.vertices(graph, 3, seed=rng).drawn) for _ in range(2000))
    assert len(counts) == 20 and stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("name", ["vertices", "ego", "snowball", "random_walk"])
def test_a_pair_is_unobserved_unless_the_design_looked_at_it(graph, name):
    sample = DESIGNS[name](graph, seed=5)
    drawn = sample.drawn
    asked = {"snowball": lambda: ball(graph, drawn, 1), "vertices": set, "ego": lambda: drawn}.get(
        name, lambda: set(sample.graph)
    )()
    blocks = [ball(graph, [v], 1) for v in drawn] if name == "ego" else []
    blocks += [set(drawn)] * (name == "vertices")
    seen = ties(
        graph,
        [
            (u, v)
            for u, v in permutations(graph, 2)
            if u in asked or any({u, v} <= b for b in blocks)
        ],
    )
    partly = sample.with_unobserved()
    assert dict(partly.nodes(data=True)) == dict(graph.nodes(data=True))
    assert ties(partly) == ties(graph) & seen
    assert ties(graph, partly.graph["unobserved"]) == ties(graph, permutations(graph, 2)) - seen
    assert len(Network.of(partly).unobserved) == len(partly.graph["unobserved"])
    assert "unobserved" not in graph.graph and "unobserved" not in sample.graph.graph


def test_a_group_is_the_population_of_its_unobserved_pairs():
    sample = sampling.vertices(labelled(0, False), 3, where={"group": 2}, seed=1)
    partly = sample.with_unobserved()
    assert len(partly) == 8
    assert set(partly.graph["unobserved"]) == set(combinations(partly, 2)) - set(
        combinations(sample.drawn, 2)
    )


@pytest.mark.parametrize("make", [lambda g: g, copy.copy, lambda g: g.subgraph(range(8))])
def test_an_edit_shows_in_the_next_sample_and_not_in_the_last(make):
    graph = nx.path_graph(8)
    nx.set_node_attributes(graph, 9, "grade")
    used = make(graph)
    before = sampling.vertices(used, 8, where={"grade": 9})
    graph.remove_edge(0, 1)
    graph.add_edge(0, 5)  # as many vertices and edges as before
    assert ties(sampling.vertices(used, 8).graph) == ties(graph)
    graph.nodes[3]["grade"] = 10
    assert sampling.vertices(used, 2, where={"grade": 9}).N == 7
    assert sampling.trait(used, "grade", 10).drawn == [3]
    assert ties(before.graph) == ties(nx.path_graph(8)) and before.graph.nodes[3] == {"grade": 9}
    with pytest.raises(ValueError, match="changed since"):
        before.with_unobserved()


def test_sampling_leaves_the_graph_and_its_pickle_alone():
    graph = labelled(0, False)
    sample = sampling.vertices(graph, 25)
    sample.graph.nodes[-2]["group"] = "edited"
    for *_, data in sample.graph.edges(data=True):
        data.clear()
    assert nx.utils.graphs_equal(graph, labelled(0, False))
    assert b"Population" not in pickle.dumps(graph)
    assert sampling.vertices(pickle.loads(pickle.dumps(graph)), 25).m == graph.size()


@pytest.mark.parametrize("name", ["vertices", "edges", "ego", "snowball", "random_walk"])
def test_a_second_sample_allocates_nothing_the_size_of_the_graph(name, big=nx.cycle_graph(60_000)):  # noqa: B008
    sampling.mean_degree(DESIGNS[name](big, seed=1))
    tracemalloc.start()
    sampling.mean_degree(DESIGNS[name](big, seed=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(big)


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda g: sampling.vertices(g, 26), "26 of the 25 vertices"),
        (lambda g: sampling.vertices(g, 9, {"group": 1}), "9 of the 8 vertices in the group"),
        (lambda g: sampling.vertices(g, 0), "n must be a whole number"),
        (lambda g: sampling.vertices(g, 0.5), "n must be a whole number"),
        (lambda g: sampling.vertices(g, 2, {"Group": 1}), "Did you mean 'group'"),
        (lambda g: sampling.vertices(g, 2, {"group": "1"}), "empty.*values are 0, 1, 2"),
        (lambda g: sampling.vertices(g, 2, "group"), "must be a dict"),
        (lambda g: sampling.trait(g, "newspaper"), "No vertex has the attribute 'newspaper'"),
        (lambda g: sampling.selection(g, ["Ada"]), "no vertex 'Ada'"),
        (lambda g: sampling.selection(g, []), "one or more"),
        (lambda g: sampling.edges(g, 999), "999 of the .* edges"),
        (lambda g: sampling.snowball(g, 2, waves=0), "waves must be"),
        (lambda g: sampling.random_walk(g, 5, start="Ada"), "no vertex 'Ada'"),
        (lambda g: sampling.random_walk(nx.empty_graph(3), 5), "no tie to follow"),
        (lambda g: sampling.vertices(nx.Graph(), 1), "1 of the 0"),
        (lambda g: sampling.vertices(nx.MultiGraph(g), 1), "multigraph"),
        (lambda g: sampling.vertices(np.eye(3), 1), "Expected a networkx graph"),
        (lambda g: sampling.ego(sampling.ego(g, 1).with_unobserved(), 1), "known in full"),
        (lambda g: sampling.edges(g, 3).with_unobserved(), "only because it is tied"),
        (lambda g: sampling.ego(nx.empty_graph(5000), 1).with_unobserved(), "at most 10,000,000"),
        (lambda g: sampling.trait(g, "group").inclusion_probabilities(), "without the trait"),
    ],
)
def test_an_impossible_request_names_its_cause(request_, message):
    with pytest.raises(ValueError, match=message):
        request_(labelled(0, False))


def test_a_graph_whose_cache_is_turned_off_can_be_sampled():
    graph = nx.path_graph(5)
    graph.__networkx_cache__ = None
    assert sampling.vertices(graph, 5).m == sampling.truth(graph, sampling.edge_count) == 4


@pytest.mark.parametrize("name", DESIGNS)
def test_an_edge_of_weight_zero_is_no_tie(graph, name):
    padded = graph.copy()
    padded.add_edges_from(list(nx.non_edges(graph)), weight=0)
    plain, found = DESIGNS[name](graph, seed=1), DESIGNS[name](padded, seed=1)
    assert ties(found.graph) == ties(plain.graph)
    if name == "snowball":
        assert ties(found.with_unobserved()) == ties(plain.with_unobserved())


def test_a_weight_or_a_mode_that_is_edited_in_place_shows_in_the_next_sample():
    graph = nx.Graph([(0, 1, {"weight": 2}), (1, 2, {"weight": 0})])
    assert ties(sampling.vertices(graph, 3).graph) == ties(nx.Graph([(0, 1)]))
    graph[0][1]["weight"], graph[1][2]["weight"] = 0, 3
    assert ties(sampling.vertices(graph, 3).graph) == ties(nx.Graph([(1, 2)]))
    nx.set_node_attributes(graph, {0: 0, 1: 0, 2: 1}, "bipartite")
    assert sampling.density(sampling.vertices(graph, 3)).estimate == 1 / 2
    graph.nodes[2]["bipartite"] = 0
    assert sampling.density(sampling.vertices(graph, 3)).estimate == 1 / 3


def test_an_edge_with_a_blank_weight_is_unobserved():
    with pytest.raises(ValueError, match="blank weight"):
        sampling.ego(nx.Graph([(1, 2, {"weight": np.nan}), (2, 3)]), 1)


def test_sampling_works_where_no_cache_can_be_written():
    code = """
import networkx as nx
from numba.core import caching
caching.CacheImpl._locator_classes = []  # as when no folder is writable
from netlab import sampling
assert sampling.vertices(nx.complete_graph(5), 3).m == 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)
