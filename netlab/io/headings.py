"""What a table's first row says of its columns, and whether it is a row of headings at all."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netlab.errors import listing
from netlab.io.cells import skip
from netlab.io.options import Options
from netlab.io.values import Cells, is_missing, is_number, look_up, mostly_numbers, typed, word

# The field's usual words for the two ends of a tie.
ENDS = """
    from/to source/target source/destination sender/receiver sender/recipient ego/alter tail/head
    origin/destination origin/dest src/dst src/dest src/tgt importer/exporter nominator/nominee
    respondent/nominee respondent/alter actor/partner reporter/partner citing/cited caller/callee
    follower/followed follower/followee buyer/seller lender/borrower parent/child von/nach
"""
PERSON = re.compile(
    r"(node)?id|(full|.*your)?name|node|vertex|label|respondent|ego|student|pupil|person|actor"
)
# Friend and Best friends, but not Number of friends.
NOMINEE = re.compile(
    r"(?!n(um|o|f)(?!min)|total|count).*(friend|nomination|nominee|choice|alter)s?"
)
WEIGHT = re.compile("weights?|value|strength|count|freq(uency)?|n|w|tie|link|edge|friend|present")
# Columns of numbers that say when or which, and never how much.
NO_WEIGHT = re.compile(
    r"|(edge|tie|row)?id|.*(year|date|time|timestamp|wave|type)|since|month|day|period|round|t"
    r"|start|end|onset|terminus|label|key|index|layer|relation"
)
TOTAL = re.compile(r"(grand|sub|row|col|column)?(totals?|sums?)|summe|gesamt")


def stem(heading: str) -> str:
    """Drop a heading's number.

    >>> stem("Friend 2"), stem("Best friend")
    ('friend', 'friend')
    """
    rank = r"^(best|first|second|third|fourth|fifth|\d+(st|nd|rd|th))|\d+$"
    return re.sub(rank, "", word(heading))


def end_columns(top: np.ndarray) -> tuple[int, int] | None:
    """Find the columns headed like 'from' and 'to', or 'Sender ID' and 'Receiver ID'."""
    words = [word(heading) for heading in top]
    short = [re.sub(r"(node)?(id|name|label|code|country)?$", "", w, count=1) for w in words]
    for spelling in (words, short):
        for tail, head in (pair.split("/") for pair in ENDS.split()):
            if tail in spelling and head in spelling:
                return spelling.index(tail), spelling.index(head)
    return None


def person_column(top: np.ndarray) -> int:
    """Choose the column that names each row's person: the first, unless a heading says."""
    return next((j for j, w in enumerate(map(word, top)) if not w or PERSON.fullmatch(w)), 0)


def twins(top: np.ndarray) -> bool:
    """Tell whether the first two headings are a pair like 'Person A' and 'Person B', and no more.

    >>> twins(np.array(["id1", "id2", "kg"])), twins(np.array(["id1", "id2", "id3"]))
    (True, False)
    """
    words = " ".join(map(word, top[:3]))
    return bool(re.match(r"(?!column)(\w{4,}|v|id)[1ai] \1[2bj]\b(?! \1[3c]$)|i j\b|u v\b", words))


def from_end_columns(cells: Cells, options: Options) -> Cells | None:
    """Start an edge list at the row that names its two ends, if there is one."""
    for i, row in enumerate(cells.text[: 20 if cells.header is None else int(cells.header)]):
        if (ends := end_columns(row)) and row[ends[0]] not in cells.text[:i]:
            return replace(skip(cells, i, options), header=True)
    return None


def has_header(cells: Cells, roster: list[str] | None) -> bool:
    """Tell whether the first row of a list names the columns, where its words are unusual."""
    if cells.header is not None:
        return cells.header
    top, body = cells.text[0], cells.text[1:]
    # Headings: an empty corner, a word above a column of numbers, or a survey's question.
    words = [j for j, cell in enumerate(top) if not (is_number(cell) or is_missing(cell))]
    if not top[0] or any(mostly_numbers(body[:, j]) or top[j].endswith("?") for j in words):
        return True
    # A tie: two numbers above more numbers, a weight, or a name that is met again.
    if all(map(is_number, top[:2])) and (mostly_numbers(body[:, :2]) or not len(body)):
        return False
    names = pd.unique(body.ravel()) if roster is None else roster
    if any(map(is_number, top[2:])) or (look_up(top[:2], names) >= 0).any():
        return False
    # Headings: words that are not on the roster, or the usual ones. But Node 1 and Node 2 are
    # names if Node 3 is beneath them, as i and j are above k.
    like_names = len(body) and (len(body[0, 0]) == 1 or stem(body[0, 0]) == stem(top[0]))
    if roster or (twins(top) and not like_names):
        return True
    if any(PERSON.fullmatch(word(cell)) or NOMINEE.fullmatch(stem(cell)) for cell in top):
        return True
    raise ValueError(
        f"row {cells.rows[0]} ({listing(top, most=3)}) could be headings or a tie. "
        "Pass header=True or header=False. If the columns are split wrongly, pass sep=."
    )


def headed(cells: Cells, header: bool = True) -> Cells:
    """Check a table's headings and drop R's or pandas' row numbers, or else supply headings."""
    if not header:
        made = [[f"column {j + 1}" for j in range(cells.text.shape[1])]]
        text = np.vstack([np.array(made, object), cells.text])
        return replace(cells, text=text, rows=np.r_[0, cells.rows], header=False)
    unnamed = cells.text.shape[1] > 1 and cells.text[0, 0] in ("", "Unnamed: 0")
    if unnamed and all(map(str.isdigit, cells.text[1:, 0])):
        cells = cells[:, 1:]
    top, body = cells.text[0], cells[1:]
    for j in np.flatnonzero(top[1:] == "") + 1:
        complaint = "has no heading. Name its column, or quote any value that holds the separator."
        body[:, j].refuse(body.text[:, j] != "", complaint)
    if len(twice := top[pd.Index(top).duplicated() & (top != "")]):
        raise ValueError(f"row {cells.rows[0]}: {twice[0]!r} heads two columns. Rename one.")
    again = body[body.text[:, 0] == top[0]]
    again.refuse((again.text == top).all(axis=1), "repeats the headings.")
    return cells


def without_totals(cells: Cells, options: Options, across: bool = False) -> Cells:
    """Refuse or drop rows of totals, and with ``across`` a last column of them too."""
    if options.totals == "keep" or len(cells.text) < 2:
        return cells
    rows, names = np.zeros(len(cells.text), bool), cells.text[1:, :2]
    for name in set(names.flat):
        if not name[-1:].isdigit() and TOTAL.fullmatch(word(name)):
            rows[1:] |= (names == name).any(axis=1)
    foot, last = cells.text[-1], cells.text[0, -1]
    rows[-1] |= foot[0] == "All" or any(TOTAL.fullmatch(word(cell)) for cell in foot)
    column = across and bool(last == "All" or TOTAL.fullmatch(word(last)))
    if not (rows.any() or column):
        return cells
    if options.totals is None:
        where = f"row {cells.rows[rows][0]}" if rows.any() else f"the column {last!r}"
        raise ValueError(f"{where} looks like totals. Pass totals='drop', or totals='keep'.")
    options.note("totals dropped")
    return cells[~rows, : -1 if column else None]


def attributes(cells: Cells, used: list[int]) -> dict[str, list[Any]]:
    """Type each of the other columns, under its heading."""
    return {
        name: typed(cells[1:, j])
        for j, name in enumerate(cells.text[0])
        if j not in used and name and (cells.text[1:, j] != "").any()
    }
