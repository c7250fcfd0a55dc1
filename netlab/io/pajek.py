"""Pajek's files, and the lines of numbered vertices that UCINET's have too."""

import re
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from netlab.io.options import Options
from netlab.io.ties import Columns, Ties, matrix_ties, numbered, two_modes
from netlab.io.values import Cells, is_number, numbers, plain

type Line = tuple[int, list[str]]  # its number in the file, and its words

DRAWING = r"ellipse|box|diamond|triangle|cross|empty|ic|bc|x_fact|y_fact|s_size"
TIMES = r"\[ *\d{1,9}(?: *[-,] *(?:\d{1,9}|\*))* *\]"  # like [1-3,7] or [4-*]
MISSING = frozenset(["9999998", "9999999", "999999998", "999999999"])
MAX_TIMES = 10_000
OBJECTS = ("*network", "*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


class Section(NamedTuple):
    """A line that starts with *, and the lines under it."""

    row: int
    words: list[str]
    lines: list[Line]


def read_pajek(text: str, options: Options) -> dict[str, Any]:
    """Return a reader for each network. Partitions and vectors of its size become attributes."""
    options = replace(options, codes=options.codes | MISSING)
    attributes: dict[str, list] = {}
    networks: dict[str, Any] = {}
    for keyword, name, sections in _objects(text):
        if keyword == "*network":
            name = f"{name} {len(networks) + 1}" if name in networks else name
            networks[name] = partial(_network, sections, attributes)
        elif keyword in ("*partition", "*vector") and sections:
            attributes[name] = plain(numbers(cells_of(sections[0].lines, options)))
    if not networks:
        raise ValueError("it has partitions or vectors, but no *Network.")
    return networks


def _objects(text: str) -> list[tuple[str, str, list[Section]]]:
    """Cut a file into its networks, partitions and so on, each with a keyword and a name."""
    objects: list[tuple[str, str, list[Section]]] = []
    sections: list[Section] = []  # those of the last object
    for row, words in split(text, TIMES + r"|\S+"):
        keyword = words[0].lower() if words[0].startswith("*") else ""
        if keyword in OBJECTS:
            name = re.sub(r"\.(clu|vec|net)$", "", " ".join(words[1:])) or keyword[1:]
            objects.append((keyword, name, sections := []))
        elif keyword:  # a file with one network need not announce it
            objects = objects or [("*network", "network", sections)]
            sections.append(Section(row, [keyword, *words[1:]], []))
        elif sections:
            sections[-1].lines.append((row, words))
    return objects


def _network(sections: list[Section], attributes: Columns, options: Options) -> dict[str, Any]:
    """Return a reader for each relation of one network."""
    if len(sections) < 2:
        raise ValueError("it has no *Arcs, *Edges or *Matrix section. Is the file cut short?")
    options = replace(options, codes=options.codes | MISSING)
    times = {  # each row's mark of time, which is taken off its line
        row: words.pop()
        for *_, lines in sections
        for row, words in lines
        if words[-1].startswith("[") and len(words) > 1 and re.fullmatch(TIMES, words[-1])
    }
    row, words, vertices = sections[0]
    sizes = re.fullmatch(r"\*vertices (\d{1,18})(?: (\d{1,18}))?", " ".join(words))
    if not sizes or int(sizes[2] or 0) > int(sizes[1]):
        raise ValueError(f"row {row}: expected '*Vertices n', or for two modes '*Vertices n n1'.")
    ids, first = numbered(n := int(sizes[1])), int(sizes[2] or 0) % n
    columns = {name: values for name, values in attributes.items() if len(values) == n}
    options.note("partitions and vectors of another size left out", len(columns) < len(attributes))
    columns |= two_modes(first, n - first) if first else {}
    relations: dict[str, list[tuple[Ties, np.ndarray]]] = {}
    for row, (keyword, *rest), lines in sections[1:]:
        if not (kind := re.fullmatch(r"\*(matrix|arcs|edges)(list)?", keyword)):
            raise ValueError(f"row {row}: expected *Arcs, *Edges, their lists, or *Matrix.")
        if kind[1] == "matrix":
            values, shape = numbers(cells_of(lines, options)), (first or n, n - first)
            if len(values) != (size := shape[0] * shape[1]):
                raise ValueError(f"the data hold {len(values):,} values, and not {size:,}.")
            part = matrix_ties(values.reshape(shape), first > 0)
            rows = np.full(len(part.ends), row)
        else:
            ends, weights = ties_in(lines, (n, n), bool(kind[2]), options)
            part, rows = Ties(ids, ends, numbers(weights), directed=kind[1] == "arcs"), weights.rows
        name = rest[-1].lstrip(":") if rest and rest[0].startswith(":") else "unnamed"
        if lines or not any(section.lines for section in sections[1:]):
            relations.setdefault(name, []).append((part, rows))
    names, present = _names(vertices, ids, times)

    def relation(pieces: list[tuple[Ties, np.ndarray]], options: Options) -> Any:
        parts, rows = zip(*pieces, strict=True)
        ties = Ties(
            ids,
            np.concatenate([part.ends for part in parts]),
            np.concatenate([part.weight for part in parts]),
            np.concatenate([np.full(len(part.ends), not part.directed) for part in parts]),
            any(part.directed for part in parts),
            columns,
        ).named(names, options)
        if not times or "all" in options.wanted:
            return ties
        return _waves(ties, present, [times.get(row, "") for row in np.concatenate(rows)])

    return {name: partial(relation, pieces) for name, pieces in relations.items()}


def _waves(ties: Ties, nodes: list[str], edges: list[str]) -> dict[str, Any]:
    """Return a reader for each time. A vertex or tie without a mark is there at all times."""
    marks = {*nodes, *edges}
    stated = [int(time) for mark in marks for time in re.findall(r"\d+", mark)] or [1]
    if max(stated) - min(stated) >= MAX_TIMES:
        raise ValueError(f"it spans over {MAX_TIMES:,} times. Pool them with relation='all'.")

    def wave(time: int, _: Options) -> Ties:
        now = {""}
        for mark in marks:
            for start, end in re.findall(r"(\d+)(?: *- *(\d+|\*))?", mark):
                if int(start) <= time <= (time if end == "*" else int(end or start)):
                    now.add(mark)
        part = ties.part(np.flatnonzero([mark in now for mark in edges]))
        return part.among(np.flatnonzero([mark in now for mark in nodes]))

    return {str(time): partial(wave, time) for time in range(min(stated), max(stated) + 1)}


def split(text: str, word: str, first: int = 1) -> list[Line]:
    """Split each line that is no comment into words, keeping together what is in quotes."""
    find = re.compile(f'["“]([^"“”]*)["”]|({word})').findall
    return [
        (row, words)
        for row, line in enumerate(text.split("\n"), first)
        if not line.lstrip().startswith(("%", "```", "# "))
        and (words := [quoted.strip() or bare for quoted, bare in find(line)])
    ]


def cells_of(lines: list[Line], options: Options) -> Cells:
    """List the words of some lines, however they are spread over them."""
    rows = np.repeat([row for row, _ in lines], [len(words) for _, words in lines] or 0)
    return Cells(
        np.array([w for _, words in lines for w in words], object), rows, ".", options.codes
    )


def ties_in(
    lines: list[Line], sizes: tuple[int, int], many: bool, options: Options
) -> tuple[np.ndarray, Cells]:
    """Read lines of 'i j weight', or with ``many`` of 'i j k ...', as ends and weights."""
    ends, weights, rows = [], [], []
    for row, (first, *rest) in lines:
        if not (many or rest):
            raise ValueError(f"row {row}: a tie needs two vertices.")
        # Pajek's drawing instructions, such as 'c Blue', may stand in the weight's place.
        given = not many and len(rest) > 1 and rest[1] not in ("c", "w", "l", "p", "s")
        tail = _vertex(first, sizes[0], row)
        for other in rest if many else rest[:1]:
            ends += [tail, _vertex(other, sizes[1], row)]
            weights.append(rest[1] if given else "1")
            rows.append(row)
    cells = Cells(np.array(weights, object), np.array(rows, int), None, options.codes)
    return np.array(ends, int).reshape(-1, 2), cells


def _names(lines: list[Line], ids: list[str], times: dict[int, str]) -> tuple[list[str], list[str]]:
    """Return each vertex's name, and its mark of time."""
    names, present, seen = list(ids), [""] * len(ids), set()
    for row, (number, *words) in lines:
        if (i := _vertex(number, len(ids), row)) in seen:
            raise ValueError(f"row {row}: vertex {number} is listed twice.")
        drawn = len(words) < 2 or is_number(words[1]) or re.fullmatch(DRAWING, words[1])
        if '"' in "".join(words) or not drawn:
            raise ValueError(f'row {row}: write the whole name in quotes: 1 "Ana Lee".')
        names[i], present[i] = (words and words[0]) or ids[i], times.get(row, "")
        seen.add(i)
    return names, present


def _vertex(word: str, n: int, row: int) -> int:
    if not (word.isdecimal() and len(word) < 10 and 0 < int(word) <= n):
        raise ValueError(f"row {row}: {word!r} is not a vertex number from 1 to {n}.")
    return int(word) - 1
