"""Which of the three layouts a table has: a matrix, a list of ties, or a survey's nominations."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from netlab.io import headings
from netlab.io.edges import read_edges
from netlab.io.matrix import is_matrix, read_matrix
from netlab.io.nominations import nomination_columns, read_nominations
from netlab.io.options import Options
from netlab.io.roster import keyed, own_rows
from netlab.io.ties import Ties
from netlab.io.values import Cells, word
from netlab.io.waves import WAVES, WHICH_WAVE, in_order

UNKNOWN_DIRECTION = (
    "this edge list does not say whether its ties have a direction. Pass directed=True or "
    "directed=False, or two_mode=True if they join two kinds of node, like people and events."
)


def read_cells(
    cells: Cells, rosters: dict[int | None, Cells], options: Options
) -> Iterator[tuple[Ties, Options]]:
    """Read a table's ties. Only a survey of several waves gives more than one lot."""
    layout = options.layout
    if options.target is not None:
        layout = layout or ("nominations" if isinstance(options.target, list) else "edges")
        cells = replace(cells, header=cells.header is not False)
    if layout in (None, "edges") and (found := headings.from_end_columns(cells, options)):
        cells, layout = found, "edges"
    top = cells.text[0]
    # Headings like Friend 1, like Person A and Person B, or like weight, are those of a list.
    survey = len(top) > 1 and any(headings.NOMINEE.fullmatch(headings.stem(name)) for name in top)
    listed = survey or headings.twins(top) or "weight" in map(word, top)
    if layout == "matrix" or (layout is None and not listed and is_matrix(cells, options)):
        yield read_matrix(cells, options), options
        return
    # Two columns can only be ties. Their direction is asked for first, as the likelier question.
    unsaid = options.directed is None and not options.two_mode
    if len(top) == 2 and not survey and layout != "nominations" and unsaid:
        raise ValueError(UNKNOWN_DIRECTION)

    roster = _names(rosters.get(None), cells, options)
    cells = headings.headed(cells, headings.has_header(cells, roster))
    cells, top = headings.without_totals(cells, options), cells.text[0]
    person = headings.person_column(top) if options.source is None else cells.column(options.source)
    wave = next((j for j, name in enumerate(top) if WAVES.fullmatch(word(name))), None)
    wave = cells.column(options.by) if options.by else wave
    if layout is None and _is_survey(cells, roster, person, wave, headed_as_one=survey):
        layout = "nominations"
    if layout != "nominations":
        yield read_edges(cells, options, bool(rosters)), options
    elif wave is None:
        yield read_nominations(cells, options, person, roster), options
    else:
        column, *names = cells.text[:, wave]
        for name, own in options.choose(in_order(names), WHICH_WAVE, column).items():
            rows = cells[np.r_[True, cells.text[1:, wave] == name]]
            roster = _names(rosters.get(None), rows, own)
            yield read_nominations(rows, own, person, roster), replace(own, by=None)


def _is_survey(
    cells: Cells, roster: list[str] | None, person: int, wave: int | None, headed_as_one: bool
) -> bool:
    """Tell nominations from an edge list: each person has one row in a wave, and names others."""
    if not (headed_as_one or len(cells.text[0]) > 2) or headings.twins(cells.text[0]):
        return False
    columns = nomination_columns(cells, roster, person)
    if len(columns) < (1 if headed_as_one else 2):
        return False
    twice = pd.DataFrame(cells.text[1:, [person] if wave is None else [person, wave]]).duplicated()
    cells[1:, person].refuse(
        twice & (len(columns) > 1),  # with one column, that is just an edge list
        "is a duplicate respondent. If a column parts the rows, name it with by=. "
        "For an edge list, pass source= and target=.",
    )
    return not twice.any()


def _names(people: Cells | None, cells: Cells, options: Options) -> list[str] | None:
    """List the names on a roster, from whichever of its columns the table uses."""
    if people is None:
        return None
    people, key = keyed(own_rows(people, options), pd.unique(cells.text.ravel()))
    return list(dict.fromkeys(people.text[1:, key]))
