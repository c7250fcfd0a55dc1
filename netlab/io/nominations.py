"""Nomination lists, which have a row for each respondent."""

import re
from dataclasses import replace

import numpy as np

from netlab.errors import listing
from netlab.io.headings import NOMINEE, attributes, stem
from netlab.io.options import Options, texts
from netlab.io.roster import matched
from netlab.io.ties import Ties, two_modes
from netlab.io.values import Cells, check_names, fold, is_missing, look_up, mostly_numbers


def nomination_columns(cells: Cells, roster: list[str] | None, person: int) -> list[int]:
    """Find the columns that are headed as nominations or hold people's names, and their like."""
    top, body = cells.text[0], cells.text[1:200]
    others = [j for j in range(len(top)) if j != person]
    people = set(map(fold, roster or cells.text[1:2000, person]))

    def names_people(column: np.ndarray) -> bool:  # numbers may as well be grades or ages
        return not mostly_numbers(column) and not people.isdisjoint(map(fold, filter(None, column)))

    found = [j for j in others if NOMINEE.fullmatch(stem(top[j])) or names_people(body[:, j])]
    stems = {stem(top[j]) for j in found if cells.header is not False}
    return [j for j in others if j in found or stem(top[j]) in stems]


def read_nominations(cells: Cells, options: Options, person: int, roster: list[str] | None) -> Ties:
    """Read a nomination list. Its respondents are the roster, unless another is given."""
    top, body = cells.text[0], cells[1:]
    chosen = [j for j in range(len(top)) if j != person]
    if options.target:
        chosen = [cells.column(name) for name in texts(options.target)]
    elif cells.header is not False:
        chosen = nomination_columns(cells, roster, person) or chosen
        if len({stem(name) for name in top[chosen]}) != 1:
            raise ValueError(
                f"which of {listing(top[chosen])} hold the nominations for this network? "
                "Pass target= a list of those columns."
            )
    options.note(f"nominations in {listing(top[chosen], most=4)}")
    respondents, n = list(body.text[:, person]), len(body.text)
    check_names(respondents, body.rows, options.match_case)
    body[:, person].refuse(body[:, person].coded(), "is a respondent and one of missing_codes=.")

    # Each distinct answer is one known name, or else is split into several or none.
    places, answers = body[:, chosen].distinct()
    people = roster or respondents
    known = look_up(answers.text, people, options.match_case) >= 0
    known[[text in ("NA", "NaN") and text not in people for text in answers.text]] = False
    named = [[a] if one else _several(a) for a, one in zip(answers.text, known, strict=True)]
    named = [[name for name in some if fold(name) not in cells.codes] for some in named]
    tails = np.repeat(np.arange(n).repeat(len(chosen)), [len(named[k]) for k in places.flat])
    names = np.array([name for k in places.flat for name in named[k]], object)
    heads, nominees = Cells(names, body.rows[tails]).distinct()
    own = attributes(cells, [person, *chosen])
    own = {name: values + [None] * len(nominees.text) for name, values in own.items()}
    # The nominees follow the respondents, until `matched` finds each among them.
    ends = np.c_[tails, heads + n]
    labels, rows = respondents + list(nominees.text), np.r_[body.rows, nominees.rows]
    ties = Ties(labels, ends, np.ones(len(ends)), node_attributes=own, first_rows=rows)
    if options.two_mode:
        return replace(ties, node_attributes=own | two_modes(n, len(nominees.text)))

    ties = matched(ties, people, "on the roster" if roster else "among the respondents", options)
    n = len(ties.labels)
    silent = np.setdiff1d(np.arange(n), look_up(respondents, ties.labels, options.match_case))
    options.note(
        f"{len(silent):,} have no row and are taken to name nobody "
        "(if they did not answer, pass missing='unobserved')",
        len(silent) and options.missing is None,
    )
    if options.missing != "unobserved":
        return ties
    unknown = np.c_[silent.repeat(n), np.tile(np.arange(n), len(silent))]
    weight = np.r_[ties.weight, np.full(len(unknown), np.nan)]
    return replace(ties, ends=np.r_[ties.ends, unknown], weight=weight, mutual=False)


def _several(answer: str) -> list[str]:
    """Split an answer like 'Bo; Dev' into names. 'NA' or 'none' names nobody."""
    if is_missing(answer) or answer.lower() in ("none", "nobody", "0"):
        return []
    return [name.strip() for name in re.split("[;,\n]", answer) if name.strip()]
