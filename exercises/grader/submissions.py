"""Find who handed in what, in a folder or in the zip that Canvas or Moodle exports.

Nothing is unpacked to disk, so a zip can neither write outside a folder nor fill the disk. Only
the text of each notebook's cells is kept.
"""

import io
import json
import re
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

from exercises.grader.cells import Cell, cells_of
from exercises.grader.sheets import Sheet
from netlab.errors import listing
from netlab.grading.checks import asked_for
from netlab.grading.stored import FORMAT, has_gap

MOST_FILES = 100_000  # in one zip
FILE_BYTES = 50_000_000
STUDENT_BYTES = 500_000_000
MOST_CELLS = 2_000
MOST_TEXT = 1_000_000  # characters in a notebook's cells

# ``head`` is how a file of feedback must start. ``more`` has Canvas's number for the attachment.
MOODLE = re.compile(r"(?P<head>(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]*_?).*")
CANVAS = re.compile(
    r"(?:(?P<late>LATE_)?(?P<code>anon_[^\W_]+)|(?P<name>.+?)_(?P<overdue>LATE_|late_)?"
    r"(?P<id>\d+))_(?:(?P<more>(?:\d+_)+).*|(?:link|text)\.html)"
)
BLACKBOARD = re.compile(r".+_attempt_\d{4}(-\d\d){5}")
LAYOUTS = "It needs a subfolder for each student, or a Canvas or Moodle export."


class Student(NamedTuple):
    """Who handed in a file. One from a course site is labelled with their name and number."""

    label: str
    site: str = ""
    name: str = ""
    numbers: tuple[str, ...] = ()  # their own, and any that follow it
    head: str = ""  # empty where the site takes no feedback
    late: bool = False


class File(NamedTuple):
    parts: tuple[str, ...]
    saved: float = 0  # the times in a zip are those of the download, so they are left out
    open: Callable[[], IO[bytes]] | None = None  # None for a folder


@dataclass(frozen=True)
class Submission:
    """One notebook, or the reason why there is none. ``notes`` go into its status."""

    student: Student
    file: str = ""
    sheet: str = ""
    notes: tuple[str, ...] = ()
    saved: float = 0
    cells: list[Cell] = field(default_factory=list)
    private: bool = False
    passes: int = 0  # among its saved outputs
    others: tuple[str, ...] = ()  # the student's other files


def collect(path: Path, sheets: list[Sheet]) -> dict[tuple[str, str], Submission]:
    """Return a submission for each student and each sheet that anyone handed in."""
    if not (path.is_dir() or zipfile.is_zipfile(path)):
        raise ValueError(f"{path} is not a folder or a whole zip file.")
    try:
        files = list(filter(_wanted, _folder(path) if path.is_dir() else _archive(path)))
    except zipfile.BadZipFile as error:
        raise ValueError(f"{path} is damaged ({error}). Download it again.") from error
    names = {sheet.name: sheet for sheet in sheets}
    found = {who: list(_read_all(own, names)) for who, own in _by_student(files, path).items()}
    handed_in = {one.sheet for work in found.values() for one in work} & set(names)
    if not handed_in and not (found and len(sheets) == 1):
        raise ValueError(
            f"{path} holds none of the sheets {listing(names)}. {LAYOUTS} "
            "For your own sheets, give --source."
        )
    return {
        (student, sheet): _choose(work or [Submission(Student(student))], sheet, handed_in)
        for student, work in sorted(found.items())
        for sheet in sorted(handed_in or names)
    }


def _folder(root: Path) -> Iterator[File]:
    def opened(path: Path) -> IO[bytes]:
        if path.is_symlink() or not path.is_file():  # it might point at someone else's work
            raise OSError("a link, not a file")
        return path.open("rb")

    for path in root.rglob("*"):
        folder = path.is_dir() and (path.parent == root or not path.is_symlink())
        parts = path.relative_to(root).parts
        yield File(parts, path.lstat().st_mtime, None if folder else partial(opened, path))


def _archive(source: Path | IO[bytes]) -> Iterator[File]:
    def opened(member: zipfile.ZipInfo) -> IO[bytes]:
        # zipfile unpacks other methods whole, however little is asked for.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise OSError("not an ordinary zip")
        return archive.open(member)

    archive = zipfile.ZipFile(source)
    if len(archive.filelist) > MOST_FILES:
        raise ValueError(f"The zip holds over {MOST_FILES:,} files. Grade it in parts.")
    for member in archive.filelist:
        parts = tuple(part for part in re.split(r"[/\\]", member.filename) if part not in ("", "."))
        yield File(parts, 0, None if member.is_dir() else partial(opened, member))


def _wanted(file: File) -> bool:
    """Leave out checkpoints, the litter of file managers, and paths that climb with ``..``."""
    litter = (".", "__MACOSX", "__pycache__")
    return bool(file.parts) and not any(part.startswith(litter) for part in file.parts)


def _owner(file: File) -> Student:
    """Read the first part of a file's path, which no student chooses. A loose file is nobody's."""
    top = unicodedata.normalize("NFC", file.parts[0])  # macOS spells accents apart
    folder = bool(file.parts[1:]) or file.open is None
    if m := MOODLE.fullmatch(top):
        return Student(
            f"{m['name']}_{m['id']}", "Moodle", m["name"], (m["id"],), m[1] + "/" * folder
        )
    if folder or not (m := CANVAS.fullmatch(top)):
        return Student(top if folder else "")
    label, more = m["code"] or f"{m['name']}_{m['id']}", (m["more"] or "").split("_")[:-1]
    head, late = top[: m.end("more")] if more else "", bool(m["late"] or m["overdue"])
    return Student(label, "Canvas", "", (m["id"] or "", *more), head, late)


def _by_student(files: list[File], path: Path) -> dict[str, list[File]]:
    """Share out the files, and refuse a layout that would lose a student or merge several."""
    inner = [file._replace(parts=file.parts[1:]) for file in files if file.parts[1:]]
    work = [file for file in inner if file.parts[-1].lower().endswith((".ipynb", ".zip"))]
    if len({file.parts[0] for file in files}) == 1 and work and not _owner(files[0]).site:
        exported = all(_owner(file).site or BLACKBOARD.match(file.parts[0]) for file in work)
        # One folder is around the class, unless it could be that of the only student.
        if exported or (path.is_file() and (len(work) > 1 or len(work[0].parts) > 1)):
            files = inner
    if files and all(BLACKBOARD.match(file.parts[0]) for file in files):
        raise ValueError(f"{path} is named as Blackboard exports. {LAYOUTS}")
    students: dict[str, list[File]] = defaultdict(list)
    for file in files:
        students[_owner(file).label].append(file)
    loose = [file.parts[0] for file in students.pop("", [])]
    if any(name.lower().endswith((".ipynb", ".zip")) for name in loose):
        raise ValueError(f"{path} does not say who handed in {listing(loose)}. {LAYOUTS}")
    if loose:
        print(f"These files are nobody's, and were not graded: {listing(loose, len(loose))}.")
    return students


def _read_all(files: list[File], sheets: dict[str, Sheet]) -> Iterator[Submission]:
    """Read one student's files, and those in any zip of theirs."""
    queue, allowance = [(file, file) for file in files], STUDENT_BYTES
    for file, outermost in queue:
        if file.open is None:
            continue
        name, sheet = file.parts[-1], next((s for s in sheets if s in file.parts[-1]), "")
        stray = Submission(_owner(outermost), name, sheet, ("wrong file",), file.saved)
        try:
            if name.lower().endswith((".ipynb", ".json", ".txt", ".zip")):
                most = max(min(FILE_BYTES, allowance), 0)
                with file.open() as stream:
                    data = stream.read(most + 1)
                allowance -= len(data)
                if len(data) > most:
                    stray = replace(stray, notes=("file too large",))
                elif name.lower().endswith(".zip") and file is outermost:
                    queue += [(one, file) for one in filter(_wanted, _archive(io.BytesIO(data)))]
                else:
                    stray = _notebook(data, stray, sheets)
        except Exception:  # whatever is wrong with one file, the batch goes on
            stray = replace(stray, notes=("unreadable file",))
        yield stray


def _notebook(data: bytes, stray: Submission, sheets: dict[str, Sheet]) -> Submission:
    """Recognise a sheet by its metadata or, failing that, by its text."""
    if not data.strip():
        return replace(stray, notes=("empty file",))
    notes: tuple[str, ...] = ()
    try:
        notebook = json.loads(data)
    except ValueError:
        notebook, notes = {"cells": list(_whole_cells(data))}, ("truncated file",)
    cells = cells_of(notebook)
    if len(cells) > MOST_CELLS or sum(len(cell.source) for cell in cells) > MOST_TEXT:
        return replace(stray, notes=("file too large",))
    about = notebook.get("metadata", {}).get("netlab", {})
    if about.get("format", FORMAT) > FORMAT:
        return replace(stray, notes=("made by a newer netlab",))
    # Without its metadata, it is the sheet with which it shares most cells, and at least two.
    sources = {cell.source for cell in cells}
    shared = {name: len(sources & {c.source for c in one.cells}) for name, one in sheets.items()}
    likeliest = max(shared, key=shared.__getitem__)
    sheet = str(about.get("sheet") or (likeliest if shared[likeliest] >= 2 else ""))
    if not sheet and stray.sheet:  # answers pasted into a new notebook of the right name
        asked = {n for e in sheets[stray.sheet].exercises.values() for n in asked_for(e.visible)}
        defined = set(re.findall(r"(?m)^(?:def )?(\w+) ?[=(]", "\n".join(sources)))
        if 2 * len(asked & defined) >= len(asked):
            sheet, notes = stray.sheet, (*notes, "not the released sheet")
    if not sheet:
        return replace(stray, notes=notes or ("wrong file",))
    private, passes = about.get("public") is False, data.count(b" Passed.**")
    return replace(stray, sheet=sheet, notes=notes, cells=cells, private=private, passes=passes)


def _whole_cells(data: bytes) -> Iterator[Any]:
    """Recover the cells that come before the point where a notebook breaks off."""
    text, decoder = data.decode(errors="replace"), json.JSONDecoder()
    end = text.index("[", text.index('"cells"'))
    with suppress(ValueError):
        while True:
            cell, end = decoder.raw_decode(text, text.index("{", end))
            yield cell


def _choose(work: list[Submission], sheet: str, handed_in: set[str]) -> Submission:
    """Pick the file to grade, or the one that best explains why there is nothing to grade."""
    if copies := [one for one in work if one.sheet == sheet]:
        best = max(copies, key=_rank)
        cells, notes = best.cells, best.notes
        notes += ("several copies",) * (sum(bool(one.cells) for one in copies) > 1)
    else:
        strays = [one for one in work if one.file and one.sheet not in handed_in]
        if any(one.cells for one in work):  # a PDF or data may go with another sheet
            strays = [one for one in strays if one.file.endswith(".ipynb")]
        best = max(strays, key=_rank, default=Submission(work[0].student, notes=("missing",)))
        cells, notes = [], best.notes or ("wrong file",)
    others = tuple(one.file for one in work if one.file and one is not best)
    notes += ("late",) * best.student.late
    return replace(best, sheet=sheet, cells=cells, notes=notes, others=others)


def _rank(one: Submission) -> tuple[Any, ...]:
    """Order a student's files. Each item decides only among those that are equal so far."""
    gaps = [has_gap(cell.source) for cell in one.cells if cell.role.startswith("answer-")]
    return (
        bool(one.cells),  # it can be run
        not (gaps and all(gaps)),  # it is not the blank sheet
        not one.notes,  # it is whole
        one.file.endswith(".ipynb"),
        [int(number) for number in one.student.numbers[1:]],  # Canvas numbers uploads in order
        gaps.count(False),
        one.passes,
        0 if one.student.site else one.saved,  # an export's times are those of the download
        one.file,
    )
