"""The two tables of a class: marks.csv, which the lecturer fills in, and grades.csv.

A spreadsheet rewrites names such as 007 or 1-2, so each row of marks.csv is known by its ``id``:
the format's version, a digest of whose answer to what it is, and a digest of the answer.
"""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from exercises.grader.marking import Marked
from exercises.grader.sheets import COLUMNS, Sheet, digest
from exercises.grader.submissions import Submission
from netlab.grading.stored import FORMAT, require_format, write_whole

MARKS = ["student", "sheet", "exercise", "points", "max_points", "comment", "answer", "rubric"]
MARKS += ["note", "id"]
ID = re.compile(r"v(?P<format>\d+)-(?P<whose>\w+)-(?P<answer>\w+)")
NUMBER = re.compile(r"\d*[.,]?\d+")
CHANGED = "answer changed since it was marked"

type Row = dict[str, str]


@dataclass(frozen=True)
class Grade:
    """A student's result on a sheet. An answer that waits to be marked has None for points."""

    student: str
    sheet: Sheet
    submission: Submission
    marked: Marked
    points: dict[str, float | None]
    comments: dict[str, str]
    notes: list[str]

    @property
    def score(self) -> float:
        return sum(points or 0 for points in self.points.values())

    @property
    def max_score(self) -> float:
        return sum(exercise.points for exercise in self.sheet.exercises.values())

    @property
    def to_mark(self) -> int:
        return sum(points is None for points in self.points.values())

    @property
    def status(self) -> str:
        return "; ".join(self.notes) or "ok"


class Marks:
    """Marks given by hand. Every row and column that is read is written back."""

    def __init__(self, path: Path, work: list[Submission], sheets: dict[str, Sheet]) -> None:
        """Refuse a mark that is out of range, or that a slip of typing would leave unused."""
        self.path, self.as_read = path, _read(path) if path.exists() else []
        self.rows: dict[str, Row] = {}
        most = {  # the points possible, by the key of each answer in the class
            digest(one.student.label, one.sheet, name): exercise.points
            for one in work
            for name, exercise in sheets[one.sheet].exercises.items()
        }
        by_number = {o.student.numbers[0]: o.student.label for o in work if o.student.site}
        by_number.pop("", None)  # anonymous
        for row in self.as_read:
            row = dict.fromkeys(MARKS, "") | row
            found = ID.fullmatch(row["id"])
            require_format(int(found["format"]) if found else FORMAT, path)
            key = found["whose"] if found else _named(row)
            if _named(row) in most and _named(row) != key:
                raise ValueError(f"{path}: {_whose(row)} has another row's id. Clear that id.")
            # A student whom the site has renamed still has the number that ends their label.
            name_now = by_number.get(row["student"].rpartition("_")[2], "")
            key_now = _named(row | {"student": name_now})
            if key not in most and key_now in most:
                key = key_now
            if key in most:
                self._points(row, most[key])
            elif row["points"] and not found:
                raise ValueError(
                    f"{path} has a mark for {_whose(row)!r}, which matches nothing. Spell the "
                    "student, sheet and exercise as grades.csv does, or delete the row."
                )
            if (other := self.rows.get(key)) and _filled(other) and _filled(row):
                raise ValueError(f"{path} has two marks for {_whose(row)}. Delete one.")
            if key not in self.rows or _filled(row):
                self.rows[key] = row

    def grade(self, sheet: Sheet, one: Submission, marked: Marked) -> Grade:
        """Put hand marks over the grader's, and add a row for each new written answer."""
        student = one.student.label
        grade = Grade(student, sheet, one, marked, {}, {}, [*one.notes, *marked.notes])
        for name, exercise in sheet.exercises.items():
            key, answer = digest(student, sheet.name, name), marked.answers.get(name, "")
            by_hand = exercise.written and answer
            passed = marked.outcomes.get(name) == "passed"
            grade.points[name] = None if by_hand else exercise.points * passed
            if not (by_hand or key in self.rows):
                continue
            row = self.rows.setdefault(key, dict.fromkeys(MARKS, ""))
            before, now = ID.fullmatch(row["id"]), digest(answer)[:8]
            if row["points"] and before and before["answer"] != now:
                row["note"] = CHANGED
            identity = f"v{FORMAT}-{key}-{now}"
            rubric = " ".join(f"({points:g}) {text}" for points, text in exercise.rubric)
            row.update(student=student, sheet=sheet.name, exercise=name, id=identity, rubric=rubric)
            row.update(max_points=f"{exercise.points:g}", answer=_as_text(answer[:10_000].strip()))
            if (points := self._points(row, exercise.points)) is not None:
                grade.points[name] = points
            grade.comments[name] = _as_typed(row["comment"])
            if row["note"] == CHANGED and CHANGED not in grade.notes:
                grade.notes.append(CHANGED)
        return grade

    def save(self) -> None:
        """Write the rows question by question, the order in which they are best marked."""
        rows = sorted(self.rows.values(), key=lambda row: (row["sheet"], row["exercise"]))
        if not self.path.exists() or list(self.rows.values()) != self.as_read:
            _write(self.path, list(dict.fromkeys(MARKS + [c for row in rows for c in row])), rows)

    def _points(self, row: Row, most: float) -> float | None:
        text = row["points"]
        if text and not (NUMBER.fullmatch(text) and number(text) <= most):
            raise ValueError(
                f"{self.path} gives {text!r} points to {_whose(row)}. "
                f"Type a number from 0 to {most:g}, or nothing."
            )
        return number(text) if text else None


def write_grades(path: Path, grades: list[Grade]) -> None:
    """Write a row for each grade, with a column for each exercise."""
    names = dict.fromkeys(name for grade in grades for name in grade.points)
    rows = [
        {name: getattr(grade, name) for name in COLUMNS}
        | {"sheet": grade.sheet.name}
        | grade.points
        for grade in grades
    ]
    _write(path, [*COLUMNS, *names], rows)


def read_table(path: Path, headings: str, **options: Any) -> tuple[list[list[str]], dict[str, str]]:
    """Read a table's cells as they were typed, and the style in which to write them again.

    The pattern ``headings`` finds its first line, and captures what separates its cells.
    """
    data = path.read_bytes()
    text = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if not (top := re.search(headings, re.sub("\r(?!\n)", "\n", text), re.I | re.M)):
        raise ValueError(f"{path} lacks its row of headings. Restore it, and save it as CSV.")
    lines, separator = io.StringIO(text[top.start() :], newline=""), top[top.lastindex or 0]
    try:
        rows = list(csv.reader(lines, delimiter=separator, strict=True, **options))
    except csv.Error as error:
        raise ValueError(f"{path}: {error}. Is a quotation mark left open?") from None
    return rows, {"delimiter": separator, "start": "\ufeff" * data.startswith(b"\xef\xbb\xbf")}


def write_table(path: Path, rows: list[list[str]], delimiter: str = ",", start: str = "") -> None:
    """Write a table. The one that it replaces may have been edited, so that goes to earlier/."""
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    data = f"{start}{text.getvalue()}".encode(errors="replace")
    if path.exists():
        if path.read_bytes() == data:
            return
        count = len(list(path.parent.glob(f"earlier/{path.stem}-*")))
        name = f"{path.stem}-{count + 1}-{digest(data.hex())[:6]}.csv"
        write_whole(path.parent / "earlier" / name, path.read_bytes())
    write_whole(path, data)


def _write(path: Path, columns: list[str], rows: list[dict[str, Any]]) -> None:
    table = [columns, *([_as_text(row.get(column)) for column in columns] for row in rows)]
    # Without the byte-order mark, Excel garbles accents.
    write_table(path, table, start="" if str(table).isascii() else "\ufeff")


def _read(path: Path) -> list[Row]:
    """Read marks.csv as text. Its heading "points" shows where it starts."""
    followed, last = r"^.*\bpoints\W*?([,;\t|]).*", r"^.*([,;\t|])\W*points\W*$"
    table, _ = read_table(path, f"{followed}|{last}", skipinitialspace=True)
    top, *body = ([unicodedata.normalize("NFC", cell).strip() for cell in row] for row in table)
    top = [name.lower() if name.lower() in MARKS else name for name in top]
    if any(top.count(name) > 1 for name in filter(None, top)):
        raise ValueError(f"{path} has two columns with the same heading. Rename one.")
    for row in body:
        if any(cell and not name for name, cell in zip_longest(top, row)):
            raise ValueError(
                f"{path}: the row of {row[0]!r} has a cell under no heading. Name its column, or "
                "put quotation marks around any cell that holds a comma."
            )
    rows = ({name: cell for name, cell in zip(top, row, strict=False) if name} for row in body)
    # A row whose cells are its own headings comes from pasting two tables together.
    return [row for row in rows if any(row.values()) and list(row) != list(row.values())]


def _as_text(value: Any) -> str:
    """Spell a cell so that a spreadsheet cannot take it for a formula."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:g}"
    value = re.sub(r"[\x00-\x08\x0b-\x1f]", "", value)
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _as_typed(text: str) -> str:
    return re.sub(r"^'(?=\s*[-=+@])", "", text)


def number(text: str) -> float:
    return float(text.replace(",", "."))


def _filled(row: Row) -> bool:
    return bool(row["points"] or row["comment"])


def _named(row: Row) -> str:
    """Return the key that a row's student, sheet and exercise spell, whatever its id says."""
    return digest(*(_as_typed(row[column]) for column in ("student", "sheet", "exercise")))


def _whose(row: Row) -> str:
    return f"{row['student']}, {row['sheet']}, {row['exercise']}"
