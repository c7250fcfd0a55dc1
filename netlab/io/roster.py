"""The table of nodes, and how the names in a network's file are matched to it."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from netlab.errors import listing, suggestion
from netlab.io.cells import name_of, naming
from netlab.io.headings import PERSON, attributes, headed, person_column, without_totals
from netlab.io.options import Options
from netlab.io.sources import one_table
from netlab.io.ties import Ties
from netlab.io.values import Cells, check_names, fold, is_number, look_up, mostly_numbers, word

NAMES = re.compile(f"({PERSON.pattern})s?$")  # as in 'Student ID' or 'Surnames'


def read_roster(nodes: Any, options: Options) -> Cells:
    """Read the table of nodes, which need not have been saved in the same way as the ties."""
    own = replace(options, sep=None, wanted=(), header=None, notes=[])
    try:
        people = without_totals(one_table(nodes, own), own)
    except ValueError as error:
        advice = " For a roster, pass that to read_table, and its result as nodes=."
        own_option = "sheet=" in str(error) or "sep=" in str(error)
        raise ValueError(f"{name_of(nodes)}: {error}{advice if own_option else ''}") from None
    options.notes.extend(f"{name_of(nodes)} {note}" for note in own.notes)
    return people


def own_rows(people: Cells, options: Options) -> Cells:
    """Keep a roster's rows for the wave or group being read, if it has that column."""
    for kind, name in options.chosen:
        for j in [j for j, top in enumerate(people.text[0]) if kind and word(top) == word(kind)]:
            people = people[np.r_[True, people.text[1:, j] == name]]
    return people


def keyed(people: Cells, names: Any) -> tuple[Cells, int]:
    """Give a roster its headings, and find the column that holds ``names``."""
    for i, row in enumerate(people.text[:5] if people.header is None else []):
        if word(row[0]) in ("id", "name") and look_up(row[:1], names)[0] < 0:
            people = replace(people[i:], header=True)  # whatever is above it is a title
            break
    people = headed(people, _has_header(people, names))
    top, body = people.text[0], people.text[1:]
    first = person_column(top)
    columns = [first] + [
        j
        for j, heading in enumerate(top)
        if j != first and (j == 0 or word(heading).endswith("id") or not mostly_numbers(body[:, j]))
    ]
    if len(columns) == 1:
        return people, first
    return people, max(columns, key=lambda j: (look_up(names, body[:, j]) >= 0).sum())


def matched(ties: Ties, names: list[str], where: str, options: Options, mine: Any = True) -> Ties:
    """Put the nodes in the order of ``names``. Those not marked as ``mine`` follow unchanged."""
    places = np.where(mine, look_up(ties.labels, names, options.match_case), -1)
    unknown = np.flatnonzero((places < 0) & mine)
    if len(unknown) and options.unlisted is None:
        strangers = [ties.labels[i] for i in unknown]
        at = "" if ties.first_rows is None else f"row {ties.first_rows[unknown[0]]}: "
        hint = suggestion(strangers[0], names[:5000])
        hint = f"{hint} " if hint.startswith("Did") and not is_number(strangers[0]) else ""
        raise ValueError(
            f"{at}{listing(strangers)} not found {where}. {hint}Correct the name, or pass "
            "unlisted='keep' or unlisted='drop'. If it stands for nobody, pass missing_codes=."
        )
    keep = options.unlisted == "keep"
    done = "kept" if keep else "dropped, with their ties"
    options.note(f"{len(unknown):,} name(s) not {where} {done}", len(unknown))
    # Those who stay without being listed go at the end, once however they are spelt.
    added: dict[tuple[Any, str], int] = {}
    labels, modes, spell = list(names), ties.modes, str if options.match_case else fold
    for i in np.setdiff1d(np.flatnonzero(places < 0), [] if keep else unknown):
        if (node := (modes[i], spell(ties.labels[i]))) not in added:
            added[node] = len(labels)
            labels.append(ties.labels[i])
        places[i] = added[node]
    return ties.on(labels, places)


def on_roster(ties: Ties, people: Cells, nodes: Any, mode: int | None, options: Options) -> Ties:
    """Spell and order the nodes, or those of one mode, as the roster does, with its attributes."""
    everyone, people = people, own_rows(people, options)
    if people is not everyone and ties.edge_attributes.keys() & dict(options.chosen):
        ties = ties.among(np.unique(ties.ends))  # other waves' nodes need not be on its rows
    modes, labels = np.array(ties.modes), np.array(ties.labels, object)
    if mode is None and modes.any():
        mode = _mode_listed(people, labels, modes)
    mine = np.full(len(labels), True) if mode is None else modes == mode  # whom it should list
    # Nodes that a file only numbers are found on the roster by number, or else by their order.
    positions = ties.numbered and (mode != 1 or all(map(is_number, labels[mine])))
    if positions and (look_up(labels[mine], people.text.flat) < 0).any():
        labels[mine] = [re.sub(r"^\D+", "", name) for name in labels[mine]]  # id7 is node 7
    people, key = keyed(people, labels[mine])
    names, used = list(people.text[1:, key]), [key]
    if positions and len(names) != mine.sum():
        raise ValueError(
            f"its {mine.sum():,} nodes have no names, and the roster has {len(names):,}."
        )
    if positions and (look_up(labels[mine], names) < 0).any():
        options.note("nodes taken in the roster's order")
        if not _holds_names(people, key):
            names, used = list(labels[mine]), []
        labels[mine] = names
    with naming(nodes):
        check_names(names, people.rows[1:], options.match_case)
        columns = attributes(people, used)
    if ties.first_rows is None:  # the file declares its nodes, so no two may become one
        check_names(labels[mine], np.flatnonzero(mine) + 1, options.match_case)
    where = f"on the roster, {name_of(nodes)}"
    ties = matched(replace(ties, labels=list(labels)), names, where, options, mine)
    if modes.any():
        marks = columns.get("bipartite", ties.node_attributes["bipartite"][: len(names)])
        columns["bipartite"] = marks = marks if mode is None else [mode] * len(names)
        if None in marks:
            raise ValueError(
                f"{names[marks.index(None)]!r} has no ties to show its mode. "
                "Give each mode its own roster: nodes={0: people, 1: events}."
            )
    # The roster's nodes now come first. The others keep any values that they had.
    own, blank = ties.node_attributes, [None] * len(ties.labels)
    columns = {name: new + own.get(name, blank)[len(new) :] for name, new in columns.items()}
    return replace(ties, node_attributes=own | columns)


def _holds_names(people: Cells, key: int) -> bool:
    """Under a heading such as 'age' or 'sex', numbers and repeated values are no names."""
    heading, values = word(people.text[0, key]), people.text[1:, key]
    if people.header is False or not heading or NAMES.search(heading):
        return True
    return len(set(values)) == len(values) and not all(map(is_number, values))


def _mode_listed(people: Cells, labels: np.ndarray, modes: np.ndarray) -> int | None:
    """Tell which mode a lone roster lists, or None for both. If they share names, the first."""
    if len(set(map(fold, labels))) < len(labels):
        return 0
    people, key = keyed(people, labels)
    found = set(modes[look_up(labels, people.text[1:, key]) >= 0].tolist())
    return None if len(found) > 1 else max(found, default=0)


def _has_header(people: Cells, names: Any) -> bool:
    if people.header is not None:
        return people.header
    top = people.text[0]
    is_node = look_up(top[:1], names)[0] >= 0
    if len(top) == 1 and NAMES.search(word(top[0])):
        return not is_node
    if top[0] and (is_node or any(map(is_number, top))):
        return any(PERSON.fullmatch(word(cell)) for cell in top)
    if len(top) == 1 and not mostly_numbers(people.text[1:]):
        raise ValueError(f"is {top[0]!r} a heading or a node? Head the roster with 'name'.")
    return True
