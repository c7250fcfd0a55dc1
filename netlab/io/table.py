"""read_table: counts by site and year, coordinates and distances, as a DataFrame."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netlab.io.cells import name_of, naming
from netlab.io.headings import headed, without_totals
from netlab.io.matrix import is_labelled, mirror, split_labels
from netlab.io.options import Options
from netlab.io.sources import one_table
from netlab.io.values import (
    Cells,
    check_names,
    describe,
    is_missing,
    is_number,
    mostly_numbers,
    numbers,
    plain,
    typed,
    word,
)

SITES = ("site", "plot", "station")
YEARLY = re.compile(r"(\D*?)[ _.]?((?:1[6-9]|20)\d\d)([ _.][^\W\d]+)?")
YEAR = re.compile(r"(?:x|y|yr|year|count|n)?[ _.]?((?:1[6-9]|20)\d\d)(?:[ _.]count)?", re.I)
ANGLES = {"lat": 90, "latitude": 90, "lon": 360, "long": 360, "lng": 360, "longitude": 360}
DEGREES = re.compile(r"(-?)([\d.]+)[°º ]*(?:([\d.]+)['′ ]+)?(?:([\d.]+)[\"″ ]+)?([NSEW]?)", re.I)


def read_table(
    data: Any,
    index: str | None = None,
    *,
    layout: str | None = None,
    missing_codes: Any = (),
    match_case: bool = False,
    totals: str | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    decimal: str | None = None,
    comment: str | None = None,
    encoding: str | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read a table, and print one line that says what was understood.

    Parameters
    ----------
    data
        The path of a CSV, text, Excel, R or Stata file, or a DataFrame.
    index
        The column whose labels name the rows, to match a matrix of distances.
    layout
        "long" returns the columns as they are. "wide" has a column for each year (or a row for
        each year and a column for each site), and is returned with the columns ``site``,
        ``year`` and ``count``; an empty cell is a survey not made, and gets no row. "matrix" is
        returned square, with the same labels on both sides. By default the headings decide.
    missing_codes, match_case, totals, sheet, sep, decimal, comment, encoding, quiet
        As in :func:`read_network`. The line is kept in ``table.attrs["read"]``.

    Examples
    --------
    >>> wide = pd.DataFrame({"plot": ["A", "B"], "2020": [3, 0], "2021": [5, None]})
    >>> read_table(wide, quiet=True)
      site  year  count
    0    A  2020      3
    1    A  2021      5
    2    B  2020      0
    """
    options = Options.of(locals(), layouts=["long", "wide", "matrix"])
    with naming(data):
        cells = one_table(data, options)
        if len(cells.text) < 2:
            raise ValueError("it needs a row of headings, and data beneath.")
        years = sum(bool(YEAR.fullmatch(name)) for name in cells.text[0])
        if layout == "matrix" or (layout is None and is_labelled(cells)):
            table = _matrix(cells, options)
        elif layout == "wide" or (layout is None and years > 1):
            table = _wide(without_totals(cells, options, across=True), options)
        else:
            table = _long(without_totals(cells, options), options, index)
    parts = [f"{len(table):,} rows by {table.shape[1]:,} columns", *options.notes]
    table.attrs["read"] = f"{name_of(data)}: {'; '.join(parts)}."
    if not quiet:
        print(table.attrs["read"])
    return table


def _matrix(cells: Cells, options: Options) -> pd.DataFrame:
    side, top, body, two_mode = split_labels(cells, options)
    if two_mode:
        raise ValueError("its rows and columns have different labels. Pass layout='long'.")
    labels, values = side or top, numbers(body)
    np.fill_diagonal(values, np.nan_to_num(values.diagonal()))
    if (whole := mirror(values)) is not None:
        values = whole
        options.note("one triangle mirrored")
    body.refuse(np.isnan(values).any(axis=1), "lacks a value. Fill it in.")
    symmetric = np.allclose(values, values.T)
    options.notes.insert(0, "a symmetric matrix" if symmetric else "a matrix, not symmetric")
    labels = labels and [(cells.originals or {}).get(label, label) for label in labels]
    return pd.DataFrame(values, labels, labels)


def _wide(cells: Cells, options: Options) -> pd.DataFrame:
    """Make a row for each site and year. If the years run down the side, turn the table first."""
    if not any(map(YEAR.fullmatch, cells.text[0])) and all(map(YEAR.fullmatch, cells.text[1:, 0])):
        check_names(cells.text[1:, 0], cells.rows[1:], True)
        numbers(cells[1:, 1:])  # to name the right row
        cells = replace(cells, text=cells.text.T, rows=cells.rows[:1].repeat(cells.text.shape[1]))
    if sum(not YEARLY.fullmatch(name) for name in cells.text[0]) == 1 and not cells.text[0, 0]:
        cells.text[0, 0] = "site"
    cells = headed(cells)
    top, body = cells.text[0], cells[1:]
    blocks = _yearly_columns(top)
    years = dict(sorted(blocks.pop("count", {}).items()))
    blocks = {thing: block for thing, block in blocks.items() if len(block) > 1}
    yearly = {j for block in [years, *blocks.values()] for j in block.values()}
    others = [j for j in range(len(top)) if j not in yearly]
    if not (years and others and len(body.text)):
        raise ValueError(
            f"row {cells.rows[0]}: a wide table needs a column of sites, and one column for each "
            "year, headed like 2020. To take the columns as they are, pass layout='long'."
        )
    for k in others:
        if min(years.values()) < k < max(years.values()) or re.search(r"\d{4}", top[k]):
            raise ValueError(
                f"row {cells.rows[0]}: {top[k]!r} is not a year, or repeats one. Correct it, or "
                "pass layout='long'."
            )
    site = next((j for j in others if word(top[j]) in SITES), others[0])
    check_names(body.text[:, site], body.rows, options.match_case)
    counts = numbers(body[:, list(years.values())])
    i, when = np.nonzero(~np.isnan(counts))
    table = pd.DataFrame({"site": _labels(body.text[:, site])}).iloc[i].reset_index(drop=True)
    table["year"], table["count"] = np.array(list(years))[when], plain(counts[i, when])
    # A site's own column serves for every year.
    constant = {top[k]: dict.fromkeys(years, k) for k in others if k != site}
    for name, block in [*constant.items(), *blocks.items()]:
        at = np.array([block.get(year, -1) for year in years])[when]
        column = replace(body[i, at], text=np.where(at < 0, "", body.text[i, at]))
        table[f"site {name}" if name in table else name] = typed(column)
    options.note(
        f"counts at {len(counts):,} sites in {len(years):,} years, made long; "
        f"{counts.size - len(i):,} empty cell(s) taken as not surveyed"
    )
    return table


def _yearly_columns(top: np.ndarray) -> dict[str, dict[int, int]]:
    """Find the column of each year, for the counts and for anything else that is yearly.

    >>> _yearly_columns(np.array(["site", "2019", "X2020", "obs2019"]))
    {'count': {2019: 1, 2020: 2}, 'obs': {2019: 3}}
    """
    blocks: dict[str, dict[int, int]] = {}
    for j, name in enumerate(top):
        if found := YEARLY.fullmatch(name):
            before, year, after = found.groups("")
            thing = "count" if YEAR.fullmatch(name) else (before + after).strip(" _.")
            blocks.setdefault(thing, {}).setdefault(int(year), j)
    return blocks


def _labels(cells: np.ndarray) -> list[Any]:
    """Keep labels as written, unless all are plain whole numbers."""
    whole = all(re.fullmatch(r"0|[1-9][0-9]{0,14}", cell) for cell in cells)
    return [int(cell) if whole else cell or None for cell in cells]


def _long(cells: Cells, options: Options, index: str | None) -> pd.DataFrame:
    if len(cells.text) < 2 or any(
        is_number(name) and not YEAR.fullmatch(name) for name in cells.text[0]
    ):
        raise ValueError(
            f"row {cells.rows[0]} should hold the columns' names, with data beneath. Add them. "
            "For bare distances pass layout='matrix'; if the names begin with # or %, comment=''."
        )
    cells = headed(cells)
    top, body, rows = cells.text[0], cells.text[1:], cells.rows[1:]
    key = cells.column(index) if index is not None else None if top[0] else 0
    if len(top) > 2 and " " in body[-1, 0] and not any(body[-1, 1:]):
        raise ValueError(f"row {rows[-1]} looks like a note: {body[-1, 0]!r}. Delete it.")
    if not body[0, 0] and not any(map(is_number, body[0])) and any(map(is_number, body[-1])):
        raise ValueError(f"row {rows[0]} looks like units or more headings. Delete it.")
    columns = {}
    for j, name in enumerate(top):
        column = cells[1:, j]
        if word(name) in ANGLES:
            columns[name] = _angles(column, ANGLES[word(name)])
        elif j == key or word(name) in (*SITES, "id", "name"):
            columns[name] = _labels(column.text)
        elif word(name) in ("year", "count") and mostly_numbers(column.text):
            columns[name] = plain(numbers(column))
        else:
            columns[name] = typed(column)
        if j == key or word(name) in SITES:
            names = column if j == key else column.distinct()[1]
            check_names(names.text, names.rows, options.match_case)
    options.notes.insert(0, ", ".join(describe(n or "index", v) for n, v in columns.items()))
    table = pd.DataFrame(columns)
    if key is not None:
        labels = [(cells.originals or {}).get(label, label) for label in body[:, key]]
        table = table.drop(columns=top[key]).set_axis(pd.Index(labels, name=top[key] or None))
    return table


def _angles(cells: Cells, limit: int) -> list[Any]:
    """Read latitudes or longitudes, as -16.3, 16.3 S or 16°18′S."""
    if all(is_number(cell) or is_missing(cell) for cell in cells.text):
        comma = any("," in cell for cell in cells.text)  # no angle has thousands
        values = numbers(replace(cells, decimal="," if comma else "."))
    else:
        values = np.full(len(cells.text), np.nan)
        for i, cell in enumerate(np.where(cells.coded(), "", cells.text)):
            parts = DEGREES.fullmatch(cell.replace(",", ".").replace("−", "-"))
            if parts and all(is_number(part or "0") for part in parts.groups()[1:4]):
                size = sum(float(parts[k + 2] or 0) / 60**k for k in range(3))
                values[i] = -size if parts[1] or parts[5].upper() in ("S", "W") else size
            elif not is_missing(cell):
                values[i] = np.inf
    complaint = f"is not an angle of at most {limit} degrees. Are latitude and longitude swapped?"
    cells.refuse(abs(values) > limit, f"{complaint} Call projected coordinates x and y.")
    return [None if np.isnan(value) else value for value in values.tolist()]
