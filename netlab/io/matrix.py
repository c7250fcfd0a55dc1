"""Matrices of one mode or two, with labels on both sides, on one, or on neither."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from netlab.errors import listing, suggestion
from netlab.io.headings import NO_WEIGHT, PERSON, WEIGHT, without_totals
from netlab.io.options import Options
from netlab.io.ties import Ties, matrix_ties, numbered
from netlab.io.values import (
    ZERO,
    Cells,
    check_names,
    is_missing,
    is_number,
    look_up,
    mostly_numbers,
    numbers,
    word,
)

MARKS = {"x": "1", "y": "1", "✓": "1", "n": "0"}
BINARY = re.compile(r"[01]([.,]0*)?(e[-+]0+)?|true|false|yes|no|[xyn✓]", re.I)

type Labels = list[str] | None


def is_labelled(cells: Cells) -> bool:
    """Tell whether the first row and the first column hold the same, distinct names.

    Most of them are enough, so that a misspelt name is reported, and not read as a list.
    """
    corner, top, side = cells.text[0, 0], cells.text[0, 1:], cells.text[1:, 0]
    if len(top) < 2 or len(side) > 2 * len(top) + 2 or cells.header is False:
        return False
    if cells.header or not all(is_number(cell) or is_missing(cell) for cell in cells.text[0]):
        matched = (look_up(_as_rows(list(top), list(side)), side) >= 0).sum()
        return bool(matched >= max(len(top) / 2, 2)) and _values(cells.text[1:, 1:])
    # Numbers along the top may be the first row of a bare matrix, or the first of its ties.
    if not all(top) or len(set(top)) < len(top):
        return False
    also_rows = set(top) <= set(side)
    if corner:  # some programs write a 0 there
        return also_rows and len(top) > 2 and corner == "0" and "0" not in top
    if all(map(is_missing, cells.text.diagonal())):  # then the corner may be a blank self-tie
        return also_rows and set(top) != {"0", "1"}
    return len(set(side)) == len(side)


def is_matrix(cells: Cells, options: Options) -> bool:
    """Tell a matrix, square or not, from a list of ties. The first sign that is found decides."""
    text, (height, width) = cells.text, cells.text.shape
    if is_labelled(cells) or _numbered_above(cells):
        return True
    # Beyond its first row and column, which may be labels, a matrix holds no names.
    if min(height, width) < 2 or not (_values(text[1:, 1]) and _values(text[1:, 1:])):
        return False
    # These count the rows of labels above it and the columns beside it: 0 or 1.
    above = int(bool(cells.header) or not _values(text[0, 1:]))
    beside = int(not _values(text[1:, 0]))
    # No list names only the nodes 0 and 1.
    if _binary(text[above:], cells) or (width > 2 and _binary(text[1:, 1:], cells)):
        return True
    # A list may be square by chance, but hardly with an empty diagonal or with symmetry.
    if height - above == width - beside and not (above and beside):
        if _no_loops(text[above:, beside:]) or (width > 2 and np.array_equal(text, text.T)):
            return True
        if width > 2 and not above:
            raise ValueError(
                "this could be a matrix with self-ties or totals, or a list. "
                "Pass layout='matrix', 'edges' or 'nominations'."
            )
    # What is left is a two-mode matrix of counts, or a list: one with headings like year and
    # count, or with a name twice, or with room for only two ends and a weight.
    headings = [heading for heading in map(word, text[0, 1:]) if len(heading) > 1]
    if any(WEIGHT.fullmatch(heading) or NO_WEIGHT.fullmatch(heading) for heading in headings):
        return False
    has_row_names = bool(beside or (above and options.two_mode))
    return has_row_names and len(set(text[:, 0])) == height and width > (3 if text[0, 0] else 2)


def _binary(text: np.ndarray, cells: Cells) -> bool:
    given = {cell for cell in text[:200].flat if not is_missing(cell)} - cells.codes
    return len(text) > 1 and all(map(BINARY.fullmatch, given))


def _no_loops(text: np.ndarray) -> bool:
    return all(ZERO.fullmatch(cell) or is_missing(cell) for cell in text.diagonal())


def _numbered_above(cells: Cells) -> bool:
    """Tell whether a row like 0, 1, 2 or id1, id2, id3 stands above a square matrix."""
    top, body = [re.sub(r"^\D+", "", cell) for cell in cells.text[0]], cells.text[1:]
    counts = top in (numbered(len(top), 0), numbered(len(top)))
    return counts and len(body) == len(top) > 2 and all(map(ZERO.fullmatch, body.diagonal()))


def _values(text: np.ndarray) -> bool:
    """Tell whether cells hold what a matrix does: numbers, or marks such as x, and no names."""
    return mostly_numbers(text) or all(
        BINARY.fullmatch(c) or is_missing(c) for c in text.flat[:2000]
    )


def _as_rows(top: list[str], side: list[str]) -> list[str]:
    """Spell columns as their rows, where 'Ana Lee' has become Ana.Lee, or 7 X7, V7 or id7."""
    starts = ("X", "V", "id", "ID")
    spelt = {re.sub(r"^(?=\d)", x, re.sub(r"\W", ".", name)): name for name in side for x in starts}
    spelt |= {name: name for name in side}
    return [spelt.get(name, name) for name in top]


def column_order(
    side: Labels, top: Labels, shape: tuple[int, ...], options: Options
) -> np.ndarray | None:
    """Match a matrix's columns to its rows, or return None if they are two kinds of node."""
    if options.two_mode:
        return None
    places, odd = np.arange(shape[0]), []
    if side and top and side != top:
        places = look_up(top := _as_rows(top, side), side, options.match_case)
        if (places < 0).all() and options.two_mode is None:
            return None
        odd = [name for name, place in zip(top, places, strict=True) if place < 0]
        if len(odd) == len(top):  # two_mode=False says that they are in the same order
            places, odd = np.arange(len(top)), []
        if shape[0] == shape[-1] and odd:
            raise ValueError(
                f"{listing(odd)} not found among the rows. {suggestion(odd[0], side[:5000])} "
                "If rows and columns are two kinds of node, pass two_mode=True."
            )
        odd += [name for i, name in enumerate(side) if i not in places]
    if shape != shape[:1] * 2 or not shape[0] or odd:
        raise ValueError(
            f"the matrix is not square: {shape[0]} rows of {shape[-1]} values. "
            + (f"On one side only: {listing(odd)}. " if odd else "")
            + "If rows and columns are two kinds of node, pass two_mode=True. If this is a list "
            "of ties, pass layout='edges' or layout='nominations'."
        )
    return np.argsort(places)


def labelled_ties(values: Any, side: Labels, top: Labels, options: Options) -> Ties:
    """List the ties of a program's matrix, which has two modes if its shape or labels say so."""
    n, m = values.shape
    if n != m or (order := column_order(side, top, values.shape, options)) is None:
        names = (side or numbered(n)) + (top or numbered(m))
        return matrix_ties(values, True).named(names, options)
    return matrix_ties(values[:, order], False).named(side or top or None, options)


def split_labels(cells: Cells, options: Options) -> tuple[Labels, Labels, Cells, bool]:
    """Return a matrix's two lists of labels, its body, and whether it has two modes."""
    cells = without_totals(cells, options, across=True)
    text, above, beside = cells.text, True, True
    if not is_labelled(cells):
        beside = not _values(text[1:, 0])
        above = not _values(text[0, int(beside) :]) or _numbered_above(cells)
        above = above if cells.header is None else cells.header
        beside |= above and bool(not text[0, 0] or PERSON.fullmatch(word(text[0, 0])))
        if text.shape[1] > 2 and len(text) - above != text.shape[1]:  # a column of identifiers
            beside |= _binary(text[1:, 1:], cells) and not _binary(text[1:, :1], cells)
    body = cells[int(above) :, int(beside) :]
    side = list(text[int(above) :, 0]) if beside else None
    top = list(text[0, int(beside) :]) if above else None
    for names, rows in [(side, body.rows), (top, cells.rows[:1].repeat(len(top or [])))]:
        if names:
            check_names(names, rows, options.match_case)
    order = column_order(side, top, body.text.shape, options)
    square = body.text.shape[0] == body.text.shape[1]
    if order is not None and top and not side and not _no_loops(body.text):
        counts = [re.sub(r"^\D+", "", name) for name in top]
        if counts != numbered(len(top)) and set(counts) == set(numbered(len(top))):
            raise ValueError("its columns are out of order, and its rows have no labels. Add them.")
    if order is None and options.two_mode is None and square and _no_loops(body.text):
        raise ValueError(
            "its rows and columns have different labels. Pass two_mode=True if they are two kinds "
            "of node, or two_mode=False if they are the same nodes in the same order."
        )
    return side, top, body if order is None else body[:, order], order is None


def mirror(values: np.ndarray) -> np.ndarray | None:
    """Fill in a matrix of which only one triangle is given."""
    lower = np.tri(len(values), k=-1, dtype=bool)
    for blank in (lower, lower.T):
        if np.isnan(values[blank]).all():
            return np.where(blank, values.T, values)
    return None


def read_matrix(cells: Cells, options: Options) -> Ties:
    """Read a matrix: a row sends ties, and a column receives them."""
    side, top, body, two_mode = split_labels(cells, options)
    text = body.text.copy()
    pairs = np.ones(text.shape, bool) if two_mode else ~np.eye(len(text), dtype=bool)
    text[~pairs] = [cell if is_number(cell) else "" for cell in text[~pairs]]
    for mark in {cell for cell in set(text.ravel()) if cell.lower() in MARKS}:
        text[text == mark] = MARKS[mark.lower()]
    values = numbers(replace(body, text=text))
    # Totals that have no heading are known by their sums, both down and across.
    sums = (np.allclose(m[-1], m[:-1].sum(axis=0)) for m in map(np.nan_to_num, [values, values.T]))
    if options.totals != "keep" and min(text.shape) > 3 and values[-1, -1] > 1 and all(sums):
        raise ValueError(f"row {body.rows[-1]} holds totals. Delete them, or pass totals='keep'.")

    # A dash is often typed for zero, so like an empty cell it does not say what it means.
    blank = ((text == "") & (cells.originals is None)) | (text == "-") | (text == ".")
    if not (options.directed or two_mode) and (whole := mirror(values)) is not None:
        if not (side or top) and np.nan_to_num(values.diagonal()).any():
            raise ValueError("this triangle seems to lack its diagonal. Add it, as zeros.")
        values, blank = whole, blank & np.isnan(whole) & (blank == blank.T)
    unknown = np.isnan(values) & pairs
    # Among ties alone, blanks are the zeros. Beside zeros they may not be, and NaN may be either.
    unclear = unknown & (blank if (values[pairs] == 0).any() else (text == "") & ~blank)
    body.refuse(
        unclear.any(axis=1) & (options.missing is None),
        "has an empty cell. Pass missing='zero' if that means no tie, or missing='unobserved' if "
        "it is not known.",
    )
    if options.missing != "unobserved":
        values[unknown if options.missing == "zero" else unknown & blank] = 0
    ties = matrix_ties(values, two_mode, first=int(options.saved))
    rows, columns = ties.labels[: len(text)], ties.labels[len(text) :]
    labels = (side or rows) + (top or columns) if two_mode else side or top or rows
    positions = not side and (two_mode or not top or _numbered_above(cells))
    return replace(ties, labels=labels, numbered=positions)
