"""Edge lists, which have a row for each tie."""

import re
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from netlab.errors import listing
from netlab.io.cells import from_text
from netlab.io.headings import (
    NO_WEIGHT,
    NOMINEE,
    WEIGHT,
    attributes,
    end_columns,
    headed,
    stem,
    twins,
)
from netlab.io.options import Options
from netlab.io.ties import Columns, Ties, repeated, two_modes
from netlab.io.values import ZERO, Cells, is_missing, mostly_numbers, numbers, word

TIME_STAMP = re.compile(r"\d{8,}(\.\d*)?")  # a date like 20240131, or seconds since 1970
GEPHI_TYPES = ["directed", "undirected", "mutual"]
# networkx ends each line of an edge list with a dict, which may hold a weight.
DICT = re.compile(r"(?m) \{(?=['}])(?>[^{\n]*?'weight': ([^\s,}]+))?+[^{\n]*+(?<=\})$")


def read_konect(text: str, options: Options) -> Ties | None:
    """Read a list from KONECT, whose first line says what kind of network it is."""
    if not (kind := re.match(r'\s*"?%[ \t,;]*(bip|a?sym)\b.*', text)):
        return None
    text = "row column weight timestamp" + re.sub(r'[,;"]', " ", text[kind.end() :])
    two_mode = kind[1] == "bip" or options.two_mode is True
    own = replace(options, sep=" ", source="row", target="column", two_mode=two_mode, comment="%")
    ties = read_edges(replace(from_text(text, "", own), header=True), own, False)
    return replace(ties, directed=kind[1] == "asym", mutual=kind[1] != "asym")


def read_networkx(text: str, options: Options) -> Ties | None:
    """Read a list that networkx wrote with its dicts."""
    text, dicts = DICT.subn(lambda found: " " + (found[1] or "1"), text)
    if not dicts:
        return None
    options.note("only the weights taken from networkx's dicts")
    cells = from_text("from to weight\n" + text, "", replace(options, sep=" "))
    return read_edges(headed(replace(cells, rows=cells.rows - 1, header=True)), options, False)


def read_edges(cells: Cells, options: Options, has_roster: bool) -> Ties:
    """Read an edge list with headings."""
    top, body = cells.text[0], cells[1:]
    if not len(body.text):
        raise ValueError("it has headings but no ties.")
    if cells.header is False and not (options.weight is False or options.missing):
        body.refuse(
            ((body.text[:, 2:] == "") != (body.text[0, 2:] == "")).any(axis=1),
            f"and row {body.rows[0]} differ in length. Quote names that have spaces, or add "
            "headings. For lists of neighbours, pass layout='nominations'.",
        )
    used = _end_columns(cells, options)
    options.note(f"ties run from {top[used[0]]!r} to {top[used[1]]!r}", len(top) > 2)
    names = body[:, used]
    # A row whose second end is nobody only lists a node. It gets the weight 0, which is no tie.
    nobody = names[:, 1].coded() | ((names.text[:, 1] == "") & has_roster)
    ends, labels, modes = _numbered_ends(names, nobody, bool(options.two_mode))
    _check_labels(labels, names.text[:1000, 1], options, has_roster)
    if options.two_mode is None and cells.header is not False:
        _check_one_mode(top[used], labels.text, ends[~nobody], options)
    ties = Ties(
        labels.text.tolist(),
        ends,
        weight=np.where(nobody, 0.0, 1.0),
        directed=None,
        node_attributes=modes,
        first_rows=labels.rows,
    )
    if cells.header is not False:
        ties = replace(ties, kinds=tuple(top[used]))

    for j in [j for j, name in enumerate(top) if word(name) == "type"]:
        kinds = pd.Index(GEPHI_TYPES).get_indexer([kind.lower() for kind in body.text[:, j]])
        if (kinds >= 0).any():
            body[:, j].refuse(kinds < 0, "is not the Type Directed or Undirected.")
            ties = replace(ties, mutual=kinds > 0, directed=bool((kinds == 0).any()))
            used.append(j)
    if (column := _weight_column(cells, used, ties, options)) is not None:
        used.append(column)
        weight = np.where(nobody, 0, numbers(body[:, column]))
        body.refuse(
            np.isnan(weight) & ~body[:, column].coded() & (options.missing is None),
            f"has no {top[column]!r}. Pass missing='zero' if that means no tie, "
            "missing='unobserved' if it is unknown, or weight=False if each row is a tie.",
        )
        ties = replace(ties, weight=np.nan_to_num(weight) if options.missing == "zero" else weight)
        options.note(f"{top[column]!r} is the weight", word(top[column]) != "weight")
    used += [j for j, name in enumerate(top) if word(name) == "weight"]
    return replace(ties, edge_attributes=attributes(cells, used))


def _numbered_ends(
    names: Cells, nobody: np.ndarray, two_mode: bool
) -> tuple[np.ndarray, Cells, Columns]:
    """Return each row's ends as places among the labels, those labels, and any modes."""
    if not two_mode:
        names.text[nobody, 1] = names.text[nobody, 0]
        return *names.distinct(), {}
    # Each column has nodes of its own, even where the two share names.
    (tails, first), (heads, second) = names[:, 0].distinct(), names[~nobody, 1].distinct()
    ends = np.c_[tails, tails]
    ends[~nobody, 1] = heads + len(first.text)
    labels = replace(
        first, text=np.r_[first.text, second.text], rows=np.r_[first.rows, second.rows]
    )
    return ends, labels, two_modes(len(first.text), len(second.text))


def _end_columns(cells: Cells, options: Options) -> list[int]:
    """Take the columns that are named as ends, or the first two if no other pair could be."""
    top, body = cells.text[0], cells.text[1:2000]
    if None not in (options.source, options.target):
        return [cells.column(options.source), cells.column(options.target)]
    if len(top) < 2:
        raise ValueError(f"it has one column, {top[0]!r}, and a tie needs two. Check sep=.")
    if options.source is options.target is None:
        if found := end_columns(top) or (twins(top) and (0, 1)):
            return list(found)
        # The first two columns are the ends, unless another shares names with any: it could be one.
        stated = [cells.column(name) for name in (options.weight, options.by) if name]
        named = [WEIGHT.fullmatch(w) or NO_WEIGHT.fullmatch(w) for w in map(word, top)]
        spare = [j for j in range(2, len(top)) if j not in stated and not named[j]]
        names = {j: set(body[:, j]) - {""} for j in [0, 1, *spare[:20]]}
        names = {j: some for j, some in names.items() if j < 2 or len(some) > 1}
        sharing = {(j, k) for j, k in combinations(names, 2) if names[j] & names[k]}
        if sharing <= {(0, 1)} and (sharing or not spare or cells.header is False):
            return [0, 1]
    also = ", with header=False" if cells.header is False else ""
    also += ", or weight='column 3' if that is the weight" if also and len(top) == 3 else ""
    raise ValueError(
        f"which of {listing(top)} hold a tie's ends? Pass source= and target={also}. For "
        "nominations, target= is a list of columns. For a matrix, pass layout='matrix'."
    )


def _check_one_mode(top: np.ndarray, names: np.ndarray, ends: np.ndarray, options: Options) -> None:
    """Ask, unless the headings, the names or the user say that both ends are of one kind."""
    letters = all(len(word(heading)) == 1 for heading in top)
    if end_columns(top) or twins(top) or letters or NOMINEE.fullmatch(stem(top[1])):
        return
    if options.directed and options.source is not None:
        return
    if mostly_numbers(names) or not (options.directed or np.isin(ends[:, 0], ends[:, 1]).any()):
        raise ValueError(
            f"are {top[0]!r} and {top[1]!r} two kinds of node, like people and events? Pass "
            "two_mode=True if so, two_mode=False if they are one kind, or source= and target=."
        )


def _check_labels(labels: Cells, heads: np.ndarray, options: Options, has_roster: bool) -> None:
    """Refuse what is probably not one node's name. With a roster, that will decide."""

    def suspect(pattern: str, complaint: str) -> None:
        labels.refuse(np.frompyfunc(re.compile(pattern).match, 1, 1)(names), complaint)

    names = labels.text
    labels.refuse(
        (names == "") | labels.coded(),
        "lacks one of a tie's two names. Delete the row if it is a note, list people without ties "
        "in nodes=, or pass sep= if columns have run together.",
    )
    if options.comment is None and not any(name[:1] in ("#", "%") for name in heads):
        suspect("[#%]", "may be a comment. Pass comment= its mark, or comment='' for a name.")
    if has_roster:
        return
    gaps = [len(name) < 5 and is_missing(name) for name in names]
    if any(gaps) and all(re.fullmatch(r"0|[1-9]\d*", name) for name in names[~np.array(gaps)]):
        labels.refuse(gaps, "among numbers is a missing name. Fill it in, or pass missing_codes=.")
    if not options.sep and re.fullmatch(r"\d+\s+\d+(\s.*)?", names[0]):
        suspect(r"\d+\s", "looks like two columns. Pass sep=.")
    if options.layout is None and re.search("[;,]", "".join(names)):
        known, parts = set(names), (re.split(r" *[;,] *", name) for name in names)
        several = [len(some) > 1 and known.issuperset(some) for some in parts]
        labels.refuse(several, "may be several names. Pass layout='nominations' or 'edges'.")


def _weight_column(cells: Cells, used: list[int], ties: Ties, options: Options) -> int | None:
    """Take the column that is named as the weight. Ask if another would remove or add up ties."""
    if options.weight is not None:
        return None if options.weight is False else cells.column(options.weight)
    top, body = cells.text[0], cells.text[1:]
    used = used + ([cells.column(options.by)] if options.by else [])
    free = {word(name): j for j, name in enumerate(top) if j not in used and any(body[:, j])}
    if "weight" in free:
        return free["weight"]
    numeric = [
        j for w, j in free.items() if not NO_WEIGHT.fullmatch(w) and mostly_numbers(body[:, j])
    ]
    if len(named := [j for j in numeric if WEIGHT.fullmatch(word(top[j]))]) == 1:
        return named[0]
    # Any other numbers are kept as an attribute, if taking them as weights would change no tie.
    if values := set(pd.unique(body[:, named or numeric].ravel())) - {"1"}:
        directed = ties.directed if options.directed is None else options.directed
        if any(map(ZERO.fullmatch, values)) or repeated(ties.ends, directed).any():
            raise ValueError(
                f"is {listing(top[named or numeric])} a weight, whose 0 means no tie and whose "
                "repeats add up? Pass weight= its name, or weight=False if each row is a tie."
            )
    # Without headings, 'from to weight' is the common format, and 'from to time' the next.
    third = cells.header is False and numeric == [2] and len(top) == 3
    return 2 if third and not all(map(TIME_STAMP.fullmatch, body[:, 2])) else None
