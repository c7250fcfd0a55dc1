"""read_network: from the file that a researcher has to a networkx graph."""

import gc
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from netlab.errors import listing
from netlab.io.cells import name_of, naming
from netlab.io.layouts import UNKNOWN_DIRECTION, read_cells
from netlab.io.options import Options
from netlab.io.roster import on_roster, read_roster
from netlab.io.sources import parts
from netlab.io.ties import Ties, build
from netlab.io.values import Cells, check_names, describe, is_missing
from netlab.io.waves import waves

LAYOUTS = ["edges", "matrix", "nominations"]


def read_network(
    data: Any,
    nodes: Any = None,
    directed: bool | None = None,
    *,
    two_mode: bool | None = None,
    layout: str | None = None,
    source: str | None = None,
    target: str | list[str] | None = None,
    weight: str | bool | None = None,
    missing: str | None = None,
    missing_codes: Any = (),
    unlisted: str | None = None,
    relation: Any = None,
    by: str | None = None,
    labels: bool = True,
    match_case: bool = False,
    header: bool | None = None,
    totals: str | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    comment: str | None = None,
    encoding: str | None = None,
    quiet: bool = False,
) -> nx.Graph:
    """Read a network, and print one line that says what was understood.

    Where a file can be read in two ways, the ValueError names the row and the option that
    settles it, so start with none.

    Parameters
    ----------
    data
        The path of an edge list, a matrix or a nomination list (CSV, text, Excel or Stata), or of
        an R, Pajek, UCINET DL, GraphML, GML or GEXF file. Or a DataFrame, an array or a list of
        pairs.
    nodes
        The roster: a file or DataFrame with a row for each node, or a list of names. Its other
        columns become attributes. Two modes may have one each: ``{0: people, 1: events}``.
    directed
        Needed for an edge list. With False, a tie in either direction joins a pair.
    two_mode
        Whether ties join two kinds of node, which then carry ``bipartite`` 0 or 1.
    layout
        "edges", "matrix" or "nominations".
    source, target
        The columns of a tie's two ends. In a nomination list, ``target`` is a list of columns.
    weight
        The column of weights, or False if each row of an edge list is a tie.
    missing
        Whether an empty cell means "zero" or "unobserved".
    missing_codes
        Values that stand for no answer, such as ``[99, -9]``.
    unlisted
        "keep" or "drop" those who are named, but are not on the roster or did not answer.
    relation
        Which network to take from a file that holds several relations, waves or objects.
    by
        The column that tells the networks of a list apart, if its heading does not say so.
    labels
        False calls the nodes by a program's own identifiers, and not by their labels.
    match_case
        True keeps apart names that differ only in case.
    header
        Whether the first row holds headings.
    totals
        "drop" or "keep" a row or column that looks like totals.
    sheet, sep, decimal, comment, encoding
        A workbook's sheet; the characters that separate columns, mark decimals and begin
        comments; and the text's encoding.
    quiet
        True prints nothing. The line is also kept in ``graph.graph["read"]``.

    Examples
    --------
    >>> g = read_network([("Ana", "Bo"), ("Bo", "Ana")], nodes=["Ana", "Bo", "Eli"], directed=True)
    list: 3 nodes, 2 directed ties, 1 isolate.
    """
    [graph] = _graphs(data, nodes, Options.of(locals(), LAYOUTS), quiet)
    return graph


def read_networks(
    data: Any, nodes: Any = None, directed: bool | None = None, **options: Any
) -> list[nx.Graph]:
    """Read every wave, relation or group as a list of graphs, ready for a panel or a pooled fit.

    Parameters
    ----------
    data
        A file that holds several networks, or a list of files. Each graph's ``name`` says which
        it is. The waves of one table come in the order of their numbers, and share its nodes.
    nodes, directed, options
        As in :func:`read_network`. ``relation`` may list the networks to take, in their order.

    Examples
    --------
    >>> import pandas as pd
    >>> ties = pd.DataFrame({"from": ["Ana", "Bo"], "to": ["Bo", "Eli"], "wave": [1, 2]})
    >>> waves = read_networks(ties, directed=True)
    DataFrame, wave 1: 3 nodes, 1 directed tie, 1 isolate; ties run from 'from' to 'to'.
    DataFrame, wave 2: 3 nodes, 1 directed tie, 1 isolate; ties run from 'from' to 'to'.
    """
    given = inspect.signature(read_network).bind(data, nodes, directed, **options)
    given.apply_defaults()
    each = isinstance(data, list | tuple | np.ndarray) and all(
        isinstance(item, str | PathLike) or getattr(item, "ndim", 0) == 2 for item in data
    )
    arguments, graphs = given.arguments | {"several": True}, []
    for item in data if each else [data]:
        for graph in _graphs(item, nodes, Options.of(arguments, LAYOUTS), arguments["quiet"]):
            graphs.append(graph)
            saved = isinstance(item, str | PathLike)
            graph.name = graph.name or (Path(item).stem if saved else str(len(graphs)))
    return graphs


def _graphs(data: Any, nodes: Any, options: Options, quiet: bool) -> Iterator[nx.Graph]:
    given = nodes if isinstance(nodes, dict) else {} if nodes is None else {None: nodes}
    if not set(given) <= {0, 1, None}:
        raise ValueError("nodes= is one roster, or one for each mode: {0: people, 1: events}.")
    rosters = {mode: read_roster(table, options) for mode, table in given.items()}
    with naming(data), _collector_paused():
        for ties, own, originals in _networks(data, rosters, options):
            if columns := [name for name in own.wanted if name in ties.edge_attributes]:
                raise ValueError(
                    f"{columns[0]!r} is a value on each tie. To keep the ties where it is not 0, "
                    f"pass weight={columns[0]!r}. If it names waves or relations, pass it as by=."
                )
            if own.wanted:
                raise ValueError(
                    f"it has no sheet, relation or wave called {listing(own.wanted)}. "
                    "If a column holds it, name that column with by=."
                )
            for mode, people in rosters.items():
                ties = on_roster(ties, people, given[mode], mode, own)
            graph = _graph(ties, originals, bool(rosters), own)
            if which := [f"{kind} {name}".strip() for kind, name in own.chosen]:
                graph.name = ", ".join(which)
            line = f"{', '.join([name_of(data), *which])}: {_summary(graph, ties, own)}."
            graph.graph["read"] = line
            if not quiet:
                print(line)
            yield graph


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Stop the garbage collector from searching each new tie's objects again and again."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _networks(
    data: Any, rosters: dict[int | None, Cells], options: Options
) -> Iterator[tuple[Ties, Options, dict[str, Any]]]:
    """Yield each wanted network's ties, and the objects in memory that its labels stand for."""
    for part, found in parts(data, options):
        if isinstance(part, Ties) and (found.layout, found.source, found.target) != (None,) * 3:
            raise ValueError("layout=, source= and target= are for tables only.")
        tables = [cells for cells in (part, *rosters.values()) if isinstance(cells, Cells)]
        originals = {text: x for cells in tables for text, x in (cells.originals or {}).items()}
        lots = read_cells(part, rosters, found) if isinstance(part, Cells) else [(part, found)]
        for whole, own in lots:
            if whole.numbered and not own.saved:
                originals = {str(i): i for i in range(len(whole.labels))} | originals
            for ties, narrowed in waves(_with_modes(whole, own), own):
                yield ties, narrowed, originals


def _with_modes(ties: Ties, options: Options) -> Ties:
    """Find the attribute that marks two modes: networkx's, igraph's, or any if the user says so."""
    for name, values in sorted(ties.node_attributes.items(), key=lambda c: c[0] != "bipartite"):
        stated = name in ("bipartite", "type") and set(values) == {0, 1}
        if stated or (options.two_mode and len(set(values)) == 2 and None not in values):
            modes = np.array([value != (0 if stated else values[0]) for value in values], int)
            crossing = modes[ties.ends].sum(axis=1) == 1
            if (crossing | (ties.weight == 0)).all():
                if name != "bipartite" and (options.two_mode is False or options.directed):
                    break
                columns = ties.node_attributes | {"bipartite": modes.tolist()}
                return replace(ties, node_attributes=columns, directed=False)
            if name == "bipartite" and options.two_mode is not False:
                raise ValueError(
                    "it declares two modes, yet has ties within one. Pass two_mode=False."
                )
    if options.two_mode:
        raise ValueError(
            "two_mode=True, but no attribute of its nodes parts the ends of every tie."
        )
    return ties


def _graph(ties: Ties, originals: dict[str, Any], on_roster: bool, options: Options) -> nx.Graph:
    """Settle the direction and the nodes' names, and build the graph."""
    modes, names = np.array(ties.modes), np.array(ties.labels, object)
    two_mode = modes.any() and options.two_mode is not False
    if two_mode and options.directed:
        raise ValueError("it has two modes, whose ties have no direction. Leave out directed=.")
    if (directed := ties.directed if options.directed is None else options.directed) is None:
        raise ValueError(UNKNOWN_DIRECTION)
    if ties.first_rows is not None and not on_roster:
        for mode in set(ties.modes):
            check_names(names[modes == mode], ties.first_rows[modes == mode], options.match_case)
        odd = [name for name in names if len(name) < 5 and is_missing(name)]
        options.note(f"{listing(odd)} taken as a name", odd)
    if modes.any() and len(set(names)) < len(names):
        labels = [f"{ties.kinds[mode]} {name}" for mode, name in zip(modes, names, strict=True)]
        options.note(f"the modes share names, so nodes are called like {labels[0]!r}")
        ties = replace(ties, labels=labels)
    elif originals:
        ties = replace(ties, labels=[originals.get(name, name) for name in names])
    if options.two_mode is False:
        others = {k: v for k, v in ties.node_attributes.items() if k != "bipartite"}
        ties = replace(ties, node_attributes=others)
    options.note("a tie in either direction joins a pair", directed is False and ties.directed)
    return build(ties, directed, options)


def _summary(graph: nx.Graph, ties: Ties, options: Options) -> str:
    def count(number: int, thing: str) -> str:
        return f"{number:,} {thing}{'s' * (number != 1)}"

    degrees = [degree for _, degree in graph.degree]
    kind = "directed tie" if graph.is_directed() else "undirected tie"
    sizes = [(len(graph), "node"), (sum(degrees) // 2, kind), (degrees.count(0), "isolate")]
    parts = [", ".join(count(*size) for size in sizes)]
    own = dict(ties.node_attributes)
    if second := sum(ties.modes):
        parts.append(f"two modes, of {len(own.pop('bipartite')) - second:,} and {second:,} nodes")
        own = {name: _within_its_mode(values, ties.modes) for name, values in own.items()}
    others = {k: v for k, v in ties.edge_attributes.items() if k not in dict(options.chosen)}
    for owner, columns in [("node", own), ("tie", others)]:
        if columns:
            parts.append(f"{owner} attributes " + ", ".join(describe(*c) for c in columns.items()))
    return "; ".join([*parts, *options.notes])


def _within_its_mode(values: list[Any], modes: list[int]) -> list[Any]:
    """Leave out a mode that has none of these values: an event's age is not missing."""
    pairs = list(zip(values, modes, strict=True))
    having = {mode for value, mode in pairs if value is not None}
    return [value for value, mode in pairs if mode in having]
