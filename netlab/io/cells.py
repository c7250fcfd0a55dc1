"""A text file, a workbook or a DataFrame as one grid of text, without its titles and comments."""

import bz2
import csv
import gzip
import io
import lzma
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from netlab.errors import listing
from netlab.io.options import Options
from netlab.io.values import ZERO, Cells, as_text, is_number, whole, word

MAX_BYTES = 10**9
MAX_CELLS = 10**8
MAX_COLUMNS = 20_000
MOST_TITLES = 30  # rows above a table
TOO_LARGE = f"files over {MAX_BYTES:,} bytes, once unpacked, are not read. Save a part of it."
PACKED: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, b"\xfd7zXZ": lzma.open}
# Comments, Markdown's fences and rules, and the line in which Excel names its separator.
COMMENT = r"[#%]+(?: |$)|```|\|[ :]*-+[-|: ]*\|$|sep=.$"


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Put the file's name in front of any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name_of(source)}: {error}") from None


@contextmanager
def reading(kind: str, advice: str) -> Iterator[None]:
    """Word a library's failure. On a damaged file, they raise errors of every kind."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"this cannot be read as {kind} ({error}). {advice}") from None


def name_of(source: Any) -> str:
    return Path(source).name if isinstance(source, str | PathLike) else type(source).__name__


def read_bytes(path: Any, most: int = -1) -> bytes:
    """Unpack a file that is within the limit, or only its first ``most`` bytes."""
    path = Path(path).expanduser().absolute()
    if not path.is_file():
        raise ValueError(f"there is no such file in {path.parent}. Check the path.")
    try:
        with path.open("rb") as file:
            unpack = next((f for mark, f in PACKED.items() if re.match(mark, file.peek())), None)
            stream = unpack(file) if unpack else file
            if most < 0:
                stream.seek(MAX_BYTES)  # which keeps nothing in memory
                if stream.read(1):
                    raise ValueError(TOO_LARGE)
                stream.seek(0)
            return stream.read(most)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise ValueError(f"the file cannot be opened ({error}).") from None


def read_text(path: Any, options: Options) -> str:
    """Decode a file, with one spelling for each accent and for the end of a line."""
    tried = [options.encoding] if options.encoding else ["utf_8", "utf_16", "cp1252"]
    matches = charset_normalizer.from_bytes(read_bytes(path), cp_isolation=tried, threshold=np.inf)
    # The library's own favourite can be cp1252 for a short file that is sound UTF-8.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise ValueError(
            f"this is not text in {listing(tried)}. If it is text, pass its encoding=. "
            "If not, give it the suffix of its format, such as .xlsx, .rds or .dta."
        )
    options.note(f"read as {match.encoding}", match.encoding != "utf_8")
    return unicodedata.normalize("NFC", re.sub("\r\n?", "\n", str(match).lstrip("\ufeff")))


def skip(cells: Cells, start: int, options: Options) -> Cells:
    """Leave out the rows above the table, and say so."""
    titles = [next(filter(None, row), "") for row in cells.text[:start]]
    options.note(f"skipped above the table: {listing(titles, most=3)}", start)
    return cells[start:]


def from_text(text: str, suffix: str, options: Options) -> Cells:
    """Split lines into cells."""
    text = "\n" + text.rstrip("\n")  # so that row 1 has the index 1
    if marks := COMMENT if options.comment is None else re.escape(options.comment):
        text, comments = re.subn(rf"(?m)\n *(?:{marks}).*", "\n", text)
        options.note(f"{comments:,} comment line(s) skipped", comments)
    sep = options.sep or _separator(text, suffix)
    if len(sep) != 1 or sep in '"\n\r' or not sep.isascii():
        raise ValueError(f"sep={sep!r} must be one character, such as ';', '\\t' or ' '.")
    text = text.replace("\t", " ") if sep == " " else text
    width = max(map(str.count, text.split("\n"), repeat(sep))) + 1
    _check_size(text.count("\n"), width)
    with reading("a table", "Is a quotation mark not closed?"):
        table = pd.read_csv(
            io.BytesIO((sep.join("x" * width) + text).encode()),  # no row is wider than the first
            sep=r"\s+" if sep == " " else sep,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    grid = np.frompyfunc(str.strip, 1, 1)(table.to_numpy()[1:])
    # Semicolons come from places where 1.234 may well be over a thousand.
    cells = _trimmed(grid, options.decimal or ("?" if sep == ";" else None), options)
    top, side = cells.text[0], cells.text[1:, 0]
    # R's write.table quotes its headings, and like some people writes none above the row names.
    by_r = text.lstrip().startswith('"') and all(top[:-1]) and all(cells.text[1:, -1])
    by_hand = len(top) > 2 and sorted(top[:-1]) == sorted(set(side[: len(top)]))
    if not top[-1] and (by_r or (by_hand and not ZERO.fullmatch(top[0]))):
        cells.text[0] = np.roll(top, 1)
    return cells


def _separator(text: str, suffix: str) -> str:
    if not (line := re.search(r"(?m)^.*[\t;,|].*", text[:20_000])):
        return "," if suffix.lower() in (".csv", ".tsv") else " "
    sniffer = csv.Sniffer()
    sniffer.preferred = list("\t;,| ")
    try:
        return sniffer.sniff(line[0][:2000], delimiters="\t;,| ").delimiter
    except csv.Error:
        raise ValueError("cannot tell what separates the columns. Pass sep=.") from None


def from_workbook(path: Any, options: Options) -> dict[str, Any]:
    """Return a reader for each sheet that has data."""
    import openpyxl  # pandas would fill the whole rectangle before its size could be checked

    data, sheets = io.BytesIO(read_bytes(path)), {}
    with reading("an .xlsx workbook", "Save it as .xlsx or CSV."):
        if sum(member.file_size for member in zipfile.ZipFile(data).infolist()) > MAX_BYTES:
            raise ValueError(TOO_LARGE)
        book = openpyxl.load_workbook(data, read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
        for sheet in [s for s in book.worksheets if s.title in options.wanted] or book.worksheets:
            rows = list(sheet.values)
            if any(value is not None for row in rows for value in row):
                sheets[sheet.title] = partial(_from_rows, rows)
    notes = ("readme", "notes", "about")
    return {name: read for name, read in sheets.items() if word(name) not in notes} or sheets


def _from_rows(rows: list[tuple], options: Options) -> Cells:
    _check_size(len(rows), width := max(map(len, rows)))
    grid = np.array([[*map(as_text, row), *[""] * (width - len(row))] for row in rows], object)
    return _trimmed(grid, options.decimal, options)


def from_memory(source: Any, options: Options) -> Cells:
    """Write out a DataFrame, an array or a list, with any labels that it has."""
    if not isinstance(source, pd.DataFrame | pd.Series | np.ndarray | list | tuple | range):
        raise ValueError("give the path of a file, a DataFrame, an array or a list.")
    frame = pd.DataFrame(source)
    _check_size(*frame.shape)
    index, named = frame.index, not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    square = isinstance(source, pd.DataFrame) and len(index) == frame.shape[1]
    if (square and set(index) == set(frame)) or any(index.names) or index.dtype.kind not in "iu":
        names = [name or "" for name in index.names]
        frame, named = frame.reset_index(names=names, allow_duplicates=True), True
    originals: dict[str, Any] = {}
    grid = np.empty((len(frame) + named, frame.shape[1]), object)
    for j, (name, column) in enumerate(frame.items()):
        try:
            codes, values = pd.factorize(column)
        except TypeError:
            raise ValueError(f"the column {name!r} must hold single names or numbers.") from None
        texts = [as_text(value) for value in values.tolist()]
        for text, value in zip(texts, [] if options.saved else values.tolist(), strict=False):
            originals.setdefault(text, text if isinstance(value, str) else whole(value))
        grid[:named, j], grid[named:, j] = as_text(name), np.array([*texts, ""], object)[codes]
    if not grid.size:
        raise ValueError("there is nothing in it.")
    rows, header = np.arange(len(grid)) + 1 - named, options.header
    header = named if header is None else header
    return Cells(grid, rows, options.decimal or ".", options.codes, header, originals)


def _check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise ValueError(
            f"{rows:,} rows by {columns:,} columns is past the limit of {MAX_CELLS:,} cells and "
            f"{MAX_COLUMNS:,} columns. Save a large network as an edge list."
        )


def _trimmed(grid: np.ndarray, decimal: str | None, options: Options) -> Cells:
    """Drop empty rows and columns, and titles: lone cells, or a narrow block above a gap."""
    cells = Cells(grid, np.arange(len(grid)) + 1, decimal, options.codes, options.header)
    filled = grid.astype(bool)
    if not (used := filled.any(axis=1)).any():
        raise ValueError("there is nothing in it.")
    cells, filled = cells if used.all() else cells[used], filled[used]
    # A title is narrower than some row beneath it, is no number, and is not met again as a name.
    widths, start = filled[:MOST_TITLES].sum(axis=1), 0
    for i in range(1, len(widths)):
        first = next(filter(None, cells.text[i - 1]))
        if widths[i - 1] >= widths[i:].max() or is_number(first) or first in cells.text[i:]:
            break
        if widths[start:i].max() == 1 or cells.rows[i] > cells.rows[i - 1] + 1:
            start = i
    cells, used = skip(cells, start, options), filled[start:].any(axis=0)
    return cells if used.all() else cells[:, used]
