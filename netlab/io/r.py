"""R's saved objects: statnet networks, igraph graphs, matrices, data frames, and lists of them.

rdata parses the file. Only its vectors and lists are looked at, so nothing in it is ever run.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import squareform

from netlab.io.cells import MAX_CELLS, reading
from netlab.io.markup import OVER_TIME, columns, with_columns
from netlab.io.matrix import labelled_ties
from netlab.io.options import Options
from netlab.io.ties import Ties, numbered, two_modes
from netlab.io.values import as_text

ADVICE = "In R, save the network or table alone, with saveRDS(x, 'x.rds')."
MAX_SEQUENCE = 10**7  # R saves 1:n in a few bytes, whatever n is
LATIN1, UTF8 = 4, 8  # the flags of a string


def read_r(data: bytes, options: Options) -> Any:
    """Return the network or table in an unpacked file, or a dict of them."""
    from rdata import parser  # slow to import

    def sequence(expand: Any, state: Any) -> Any:
        lengths.append(state.value[0])
        if not 0 <= lengths[-1] <= sum(lengths) <= MAX_SEQUENCE:
            raise ValueError(f"it unpacks to sequences of over {MAX_SEQUENCE:,} numbers")
        return expand(state)

    lengths: list[float] = []
    expanders = dict(parser.DEFAULT_ALTREP_MAP)
    for name in (b"compact_intseq", b"compact_realseq"):
        expanders[name] = partial(sequence, expanders[name])
    expanders[b"wrap_list"] = expanders[b"wrap_real"]
    if not (start := re.match(rb"(RD[XAB][23]\r?\n)?(?=[XAB]\r?\n)", data)):
        raise ValueError(f"R did not save this file, whatever its suffix says. {ADVICE}")
    with reading("R's data", ADVICE):
        parsed = parser.parse_data(
            data[start.end() :], altrep_constructor_dict=expanders, extension=".rds"
        )
        found = _readable(
            _value(parsed.object, options.encoding or parsed.extra.encoding or "utf_8")
        )
    if found is None:
        raise ValueError(f"it holds no network, igraph graph, matrix or data frame. {ADVICE}")
    return found


def _value(node: Any, encoding: str) -> Any:
    """Convert a parsed object. Any list becomes a dict, and code and environments become None."""
    node = node.referenced_object or node
    kind, value, convert = node.info.type.name, node.value, partial(_value, encoding=encoding)
    if kind == "SYM":
        return convert(value)
    if kind == "CHAR" and value is not None:
        flags = node.info.gp
        return value.decode("utf_8" if flags & UTF8 else "cp1252" if flags & LATIN1 else encoding)
    if kind == "LIST":
        return {node.tag and convert(node.tag): convert(value[0])} | (convert(value[1]) or {})
    if kind not in ("LGL", "INT", "REAL", "STR", "VEC", "S4"):
        return None
    attributes = convert(node.attributes) if node.attributes else {}
    classes = list(attributes.get("class", []))
    if kind == "S4":
        return (
            partial(_sparse, attributes) if re.fullmatch("[dln][gs]CMatrix", classes[0]) else None
        )
    if kind == "VEC":
        items: dict[str, Any] = {}
        for i, item in enumerate(value):
            name = attributes["names"][i] if "names" in attributes else None
            items[name if name and name not in items else str(i + 1)] = convert(item)
        if "data.frame" in classes:
            flat = {k: v for k, v in items.items() if isinstance(v, np.ndarray) and v.ndim == 1}
            rows = attributes["row.names"]
            return pd.DataFrame(flat, rows if isinstance(next(iter(rows), 0), str) else None)
        read = _statnet if "network" in classes else _igraph if "igraph" in classes else None
        return partial(read, items) if read else items
    if kind == "STR":
        value = np.array([convert(item) for item in value], object)
    elif "factor" in classes:
        value = np.array([None, *attributes["levels"]], object)[np.ma.filled(value, 0)]
    elif "Date" in classes:
        value = pd.to_datetime(value, unit="D").strftime("%Y-%m-%d").to_numpy(object)
    elif "POSIXct" in classes:
        value = pd.to_datetime(value, unit="s").strftime("%Y-%m-%dT%H:%M:%SZ").to_numpy(object)
    elif "dist" in classes:
        return _labelled(squareform(np.ma.filled(value, np.nan)), attributes.get("Labels"), None)
    elif np.ma.is_masked(value):
        value = np.where(value.mask, np.nan, value.data.astype(object if kind == "LGL" else float))
    if len(shape := attributes.get("dim", [])) not in (2, 3):
        return value
    labels = list((attributes.get("dimnames") or {}).values()) or [None] * len(shape)
    value = value.reshape(shape, order="F")
    if len(shape) == 2:
        return _labelled(value, *labels)
    axis = 0 if shape[0] != shape[1] == shape[2] else 2  # sna stacks first, and RSiena last
    names = given if (given := labels.pop(axis)) is not None else numbered(shape[axis])
    return {name: _labelled(value.take(k, axis), *labels) for k, name in enumerate(names)}


def _labelled(matrix: np.ndarray, side: Any, top: Any) -> Any:
    if top is None and side is not None:
        top = side if matrix.shape[0] == matrix.shape[1] else numbered(matrix.shape[1])
    return matrix if top is None else pd.DataFrame(matrix, side, top)


def _readable(value: Any) -> Any:
    """Leave out whatever could be neither a network nor a table."""
    if isinstance(value, dict):
        kept = {name: _readable(item) for name, item in value.items()}
        return {name: item for name, item in kept.items() if item is not None} or None
    return value if callable(value) or getattr(value, "ndim", 0) == 2 else None


def _record(items: Any) -> dict[str, Any]:
    """Unwrap R's vectors of length one."""
    return {k: v.item() if getattr(v, "shape", 0) == (1,) else v for k, v in (items or {}).items()}


def _statnet(items: dict[str, Any], options: Options) -> Ties:
    with reading("a statnet network", ADVICE):
        # gal describes the graph, val the vertices and mel the edges, whose attributes are in atl.
        about = _record(items["gal"])
        if about.pop("hyper"):
            raise ValueError("it has hyperedges")
        ties = [edge for edge in items["mel"].values() if edge]  # a deleted edge leaves NULL
        ends = [(edge["outl"].item(), edge["inl"].item()) for edge in ties]
        nodes = columns([_record(node) for node in items["val"].values()])
        edges = columns([_record(edge["atl"]) for edge in ties])
        n, first = len(items["val"]), int(about.pop("bipartite", 0) or 0)
        unknown, directed = edges.pop("na", False), about.pop("directed")
    if "active" in edges and np.ndim(edges["active"][0]) and "all" not in options.wanted:
        raise ValueError(OVER_TIME)
    nodes.pop("na", None)
    names = nodes.pop("vertex.names", [])
    about = {k: v for k, v in about.items() if k not in ("n", "mnext", "loops", "multiple")}
    modes = two_modes(first, n - first) if 0 < first < n else {}
    bare = replace(_bare(n, np.array(ends) - 1, unknown, directed), node_attributes=modes)
    if (names := [as_text(name) for name in names]) and names != bare.labels:
        nodes = {"name": names} | {"own name" if k == "name" else k: v for k, v in nodes.items()}
    return _with_own(with_columns(bare, nodes, edges, options), about)


def _igraph(items: dict[str, Any], options: Options) -> Ties:
    with reading("an igraph graph", ADVICE):
        # Its list is unnamed: 1 is the size, 2 the direction, 3 and 4 the ends, 9 the attributes.
        about, nodes, edges = (items["9"].get(k) or {} for k in "234")
        n, ends = int(items["1"].item()), np.column_stack([items["3"], items["4"]])
        nodes, edges = (
            {k: v.tolist() for k, v in some.items() if getattr(v, "shape", 0) == (size,)}
            for some, size in [(nodes, n), (edges, len(ends))]
        )
        directed = items["2"].item()
    unknown = options.weight is None and pd.isna(edges.get("weight", 1))
    bare = _bare(n, ends if directed else ends[:, ::-1], unknown, directed)
    return _with_own(with_columns(bare, nodes, edges, options), _record(about))


def _bare(n: int, ends: np.ndarray, unknown: Any, directed: bool) -> Ties:
    if ends.size and not 0 <= ends.min() <= ends.max() < n:
        raise ValueError(f"it is damaged: a tie names a node beyond its {n:,}.")
    weight = np.where(unknown, np.nan, np.ones(len(ends)))
    ends = ends.astype(int).reshape(-1, 2)
    return Ties(numbered(n), ends, weight, not directed, bool(directed), numbered=True)


def _with_own(ties: Ties, about: dict[str, Any]) -> Ties:
    """Keep a network's own values, and its covariates of pairs, which R matches by position."""
    own = {k: v for k, v in about.items() if np.isscalar(v) and k != "unobserved"}
    everyone, first = np.arange(len(ties.labels)), ties.modes.count(0)
    for name, value in about.items():
        if callable(value) and len(everyone) ** 2 <= MAX_CELLS:
            value = _adjacency(value, len(everyone))
        for sides in [(everyone, everyone), (everyone[:first], everyone[first:])]:
            if getattr(value, "shape", 0) == tuple(map(len, sides)):
                own[name] = pd.DataFrame(np.asarray(value), *sides)
    return replace(ties, graph_attributes=own)


def _adjacency(read: Callable[[Options], Ties], n: int) -> np.ndarray | None:
    """Write out a network that another holds, if it has n nodes. As in R, each tie counts 1."""
    try:
        ties = read(Options(weight=False, labels=False))
    except ValueError:  # no covariate, and no reason to refuse the network that holds it
        return None
    if len(ties.labels) != n:
        return None
    matrix, (tails, heads) = np.zeros((n, n)), ties.ends.T
    matrix[tails, heads] = ties.weight
    if not ties.directed:
        matrix[heads, tails] = ties.weight
    return matrix


def _sparse(slots: dict[str, Any], options: Options) -> Ties:
    with reading("a sparse matrix", ADVICE):
        entries = slots.get("x", np.ones(len(slots["i"]))).astype(float)
        matrix = sparse.csc_array((entries, slots["i"], slots["p"]), tuple(slots["Dim"]))
        matrix.check_format()
        if "uplo" in slots:  # symmetric, with one triangle stored
            matrix = matrix + sparse.triu(matrix, 1).T + sparse.tril(matrix, -1).T
        side, top = (
            [*map(as_text, v)] if v is not None else [] for v in slots["Dimnames"].values()
        )
    return labelled_ties(matrix, side, top, options)
