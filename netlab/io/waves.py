"""Parting a list of ties by its column of waves or relations, which are never pooled unasked."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from netlab.errors import suggestion
from netlab.io.options import Options
from netlab.io.ties import Ties, repeated
from netlab.io.values import as_text, word

WAVES = re.compile("(wave|relation|layer)(id|no|number)?")
# These may only describe a tie, unless a pair has several. RSiena and KONECT put the time fourth.
PERHAPS_WAVES = re.compile(r"type|year|period|round|time(point)?|t|column[4-9]")
WHICH_WAVE = (
    "the column {kind!r} holds {}. Choose one with relation=, or take each with "
    "netlab.read_networks."
)


def in_order(names: Iterable[str]) -> list[str]:
    """Sort distinct names by the numbers in them, and otherwise leave them as they came."""
    return sorted(dict.fromkeys(names), key=lambda name: [*map(float, re.findall(r"\d+", name))])


def waves(ties: Ties, options: Options) -> Iterator[tuple[Ties, Options]]:
    """Part the ties by the first column that needs it, and each wanted part by the next."""
    columns = ties.edge_attributes
    by = [name for name in columns if options.by and word(name) == word(options.by)]
    if options.by and not by:
        raise ValueError(f"no column is called {options.by!r}. {suggestion(options.by, columns)}")
    certain = by + [name for name in columns if WAVES.fullmatch(word(name))]
    for column in certain + [name for name in columns if PERHAPS_WAVES.fullmatch(word(name))]:
        if column in dict(options.chosen):
            continue
        places, names = pd.factorize(np.array(columns[column], object), use_na_sentinel=False)
        groups = pd.Series(places).groupby(places).indices
        rows = {as_text(name): groups[k] for k, name in enumerate(names)}
        if not rows.keys() & options.wanted:
            if len(rows) < 2 or "all" in options.wanted:
                continue
            sought = column in certain or (options.several and not options.chosen)
            if not (sought or _share_a_pair(ties, rows.values(), options)):
                continue
        if "" in rows:
            raise ValueError(f"some ties have no {column!r}. Fill it in, or pass relation='all'.")
        question = f"{WHICH_WAVE} To pool them, pass relation='all'."
        for name, narrowed in options.choose(in_order(rows), question, column).items():
            part = ties.part(rows[name])
            # The waves of a panel share their nodes. Anything else has those that it names.
            if ties.first_rows is not None and (column in by or not options.several):
                part = part.among(np.unique(part.ends))
            yield from waves(part, narrowed)
        return
    yield ties, replace(options, wanted=tuple(name for name in options.wanted if name != "all"))


def _share_a_pair(ties: Ties, groups: Iterable[np.ndarray], options: Options) -> bool:
    """Tell whether some pair is in two groups of rows, so that pooling them would merge ties."""
    directed = ties.directed if options.directed is None else options.directed
    within = sum(repeated(ties.ends[rows], directed).sum() for rows in groups)
    return bool(repeated(ties.ends, directed).sum() > within)
