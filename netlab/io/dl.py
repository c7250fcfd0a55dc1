"""UCINET's DL files: full and half matrices, edge lists and node lists, of one mode or two."""

import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from netlab.errors import listing
from netlab.io.matrix import labelled_ties
from netlab.io.options import Options
from netlab.io.pajek import Line, cells_of, split, ties_in
from netlab.io.ties import Ties, across_modes, is_symmetric, numbered
from netlab.io.values import Cells, fold, numbers

WORD = r"[^\s,]+"
FORMATS = {"fm": "fullmatrix", "lh": "lowerhalf", "uh": "upperhalf"}
FORMATS |= {"el1": "edgelist1", "el2": "edgelist2", "nl1": "nodelist1", "nl2": "nodelist2"}


@dataclass(frozen=True)
class Head:
    """What stands before the data. Each pair is for the rows and the columns."""

    form: str
    shape: tuple[int, int]
    labels: tuple[list[str], list[str]]
    embedded: tuple[bool, bool]
    diagonal: bool
    relations: list[str]


def read_dl(text: str, options: Options) -> dict[str, Any]:
    """Return a reader for each relation."""
    if not (data := re.search(r"(?im)\bdata *(:|$)", text)):
        raise ValueError("a DL file needs a line 'data:' before its data.")
    head = _head(text[: data.start()])
    lines = split(text[data.end() :], WORD, text.count("\n", 0, data.end()) + 1)
    if "list" in head.form:
        breaks = [-1, *(i for i, (_, line) in enumerate(lines) if line == ["!"]), len(lines)]
        if len(breaks) <= (count := len(head.relations)) or lines[breaks[count] + 1 :]:
            raise ValueError(f"it announces {count} list(s) of ties. Part them with '!'.")
        labels = _number_labels(lines, head) if any(head.embedded) else head.labels
        return {
            name: partial(_list, head, lines[breaks[k] + 1 : breaks[k + 1]], labels)
            for k, name in enumerate(head.relations)
        }
    (n, m), words = head.shape, cells_of(lines, options)
    each = (n * m if head.form == "fullmatrix" else n * (n + 1) // 2) - n * (not head.diagonal)
    each += n * head.embedded[0] + m * head.embedded[1]
    if len(words.text) != (size := each * len(head.relations)):
        raise ValueError(f"the data hold {len(words.text):,} entries, not {size:,}.")
    return {
        name: partial(_matrix, head, words[k * each : (k + 1) * each])
        for k, name in enumerate(head.relations)
    }


def _list(head: Head, lines: list[Line], labels: tuple[list[str], ...], options: Options) -> Ties:
    (n, m), (side, top) = head.shape, labels
    ends, cells = ties_in(lines, head.shape, "node" in head.form, options)
    if head.form.endswith("2"):
        ties = across_modes(head.shape, ends, numbers(cells))
        return ties.named((side or numbered(n)) + (top or numbered(m)), options)
    # A DL list spells out a matrix, so it too is undirected when symmetric.
    directed = not is_symmetric(ends, weight := numbers(cells))
    return Ties(numbered(n), ends, weight, directed=directed).named(side or top or None, options)


def _matrix(head: Head, words: Cells, options: Options) -> Ties:
    (n, m), (side, top) = head.shape, head.labels
    lower, upper = np.tri(n, m, head.diagonal - 1, bool), np.tri(m, n, head.diagonal - 1, bool).T
    mask = {"lowerhalf": lower, "upperhalf": upper}.get(head.form, lower | upper)
    if head.embedded[1]:  # the columns' labels come first, and then each row after its own
        top, words = list(words.text[:m]), words[m:]
    if head.embedded[0]:
        starts = np.arange(n) + np.r_[0, mask.sum(axis=1).cumsum()[:-1]]
        side, words = list(words.text[starts]), words[np.delete(np.arange(len(words.text)), starts)]
    values = np.zeros((n, m))
    values[mask] = numbers(words)
    values = values if head.form == "fullmatrix" else np.where(mask, values, values.T)
    return labelled_ties(values, side, top, options)


def _head(text: str) -> Head:
    """Read settings such as 'n=5 format=edgelist1', between which lists of labels may stand."""
    embedded = r"(?i)(?:(row|col)\w* +)?labels[ =:]+embedded:?"
    sides = {side.lower() for side in re.findall(embedded, text)}
    parts = re.split(
        r"(?i)\b(?:(row|col|column|matrix|level) +)?labels *:", re.sub(embedded, "", text)
    )
    settings, lists = parts[0], {}
    for kind, block in zip(parts[1::2], parts[2::2], strict=True):
        block, *more = re.split(r"(?im)^(?= *(?:format|diagonal|nm)\b *=)", block)
        settings += " ".join(["", *more])
        lists[(kind or "row").lower()[:3]] = [w for _, line in split(block, WORD) for w in line]
    # After the word DL, the settings are pairs of a name and a value.
    words = [w.lower() for _, line in split(settings, r"[^\s,=:]+") for w in line][1:]
    given = dict(zip(words[::2], words[1::2], strict=False))
    n, diagonal = given.pop("n", given.get("nr", "")), given.pop("diagonal", "present")
    sizes = [given.pop("nr", n), given.pop("nc", n), given.pop("nm", "1")]
    form = re.sub("list$", "list1", given.pop("format", "fm"))
    form = FORMATS.get(form, form)
    fits = sizes[0] == sizes[1] or form.endswith("2") or (form, diagonal[:1]) == ("fullmatrix", "p")
    known = form in FORMATS.values() and all(re.fullmatch(r"\d{1,18}", size) for size in sizes)
    if given or len(words) % 2 or not (fits and known):
        raise ValueError(
            f"the DL settings {' '.join(words)[:200]!r} are not read. Expected n=, or nr= and nc= "
            f"for two modes, and a format among {listing(FORMATS.values())}."
        )
    rows, columns, matrices = (numbered(int(size)) for size in sizes)
    labels = lists.get("row", []), lists.get("col", []), lists.get("mat", lists.get("lev", []))
    for names, ids in zip(labels, (rows, columns, matrices), strict=True):
        if names and len(names) != len(ids):
            raise ValueError(
                f"it needs {len(ids)} labels, not {len(names)}. Quote any with spaces."
            )
    inside = bool(sides & {"", "row"}), bool(sides & {"", "col"})
    shape = len(rows), len(columns)
    return Head(form, shape, labels[:2], inside, diagonal[:1] != "a", labels[2] or matrices)


def _number_labels(lines: list[Line], head: Head) -> tuple[list[str], ...]:
    """Replace the labels embedded in a DL list by vertex numbers. UCINET ignores their case."""
    two_mode = head.form.endswith("2")
    known = [{fold(name): (i + 1, name) for i, name in enumerate(side)} for side in head.labels]
    for row, words in [line for line in lines if line[1] != ["!"]]:
        for j, name in enumerate(words if "node" in head.form else words[:2]):
            if head.embedded[side := int(two_mode and j > 0)] or not two_mode:
                number, _ = known[side].setdefault(fold(name), (len(known[side]) + 1, name))
                if number > head.shape[side]:
                    raise ValueError(f"row {row}: {name!r} is one node too many. Check n=.")
                words[j] = str(number)
    return tuple(
        [name for _, name in some.values()] + [f"unnamed {i + 1}" for i in range(len(some), size)]
        if some
        else []
        for some, size in zip(known, head.shape, strict=True)
    )
