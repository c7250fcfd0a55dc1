"""Read a solution file: a sheet's cells, with each exercise's answer and key.

book/exercises.md describes the format. Reading runs none of the file's code.
"""

import ast
import dis
import hashlib
import json
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

from netlab.errors import suggestion
from netlab.grading.checks import PREFIXES, asked_for

SOLUTIONS = Path(__file__).resolve().parents[1] / "solutions"
# Otherwise jupytext takes a comment such as "# copy the graph" for a shell command.
PERCENT = {"extension": ".py", "format_name": "percent", "comment_magics": False}
IMPORTS = (ast.Import, ast.ImportFrom)
LISTS = ("HINTS", "WRONG", "RIGHT", "RUBRIC")
MARKER = re.compile(r"^[ \t]*(#+ *)?(BEGIN|END) SOLUTION.*\n?", re.MULTILINE)
NAME = re.compile(r"[A-Za-z_]\w{0,49}", re.ASCII)  # fit for a cell's id, as nbformat defines it
COLUMNS = ("student", "sheet", "score", "max_score", "status", "to_mark")


@dataclass(frozen=True)
class Exercise:
    """One question. ``visible`` and ``hidden`` are programs for ``checks.judge``."""

    name: str
    title: str
    points: float
    written: bool
    answer: str
    visible: str
    hidden: str
    hints: list[str]
    wrong: list[tuple[str, str | None]]  # code, and words from the message that it must get
    right: list[str]
    rubric: list[tuple[float, str]]


@dataclass(frozen=True)
class Sheet:
    """A solution file. ``cells`` are notebook cells, the answers and keys among them."""

    name: str
    title: str
    path: Path
    cells: list[Any]
    exercises: dict[str, Exercise]

    @property
    def public(self) -> bool:
        return self.path.resolve().parent == SOLUTIONS


def digest(*parts: Any) -> str:
    """Fingerprint some values. Sheets and marks.csv store these, so it must never change."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def read_sheets(source: Path = SOLUTIONS, chapters: Sequence[str] = ()) -> list[Sheet]:
    """Read a folder's solution files: all, or those chosen by number or by name."""
    paths = {path.stem: path for path in sorted(source.glob("[!._]*.py"))}
    if not paths:
        raise ValueError(f"{source} has no solution files. They are named like 05-ergm.py.")
    chosen = {} if chapters else paths
    for chapter in chapters:
        found = [name for name in paths if f"{name}-".startswith(f"{chapter.zfill(2)}-")]
        if not found:
            raise ValueError(f"{source} has no sheet {chapter!r}. {suggestion(chapter, paths)}")
        chosen |= {name: paths[name] for name in found}
    return [read_sheet(path) for path in chosen.values()]


def read_sheet(path: Path) -> Sheet:
    """Read one solution file, and refuse one that could not be released or graded."""
    import jupytext

    try:
        cells = jupytext.reads(path.read_text(encoding="utf-8-sig"), fmt=dict(PERCENT)).cells
        exercises = _exercises(cells)
    except SyntaxError as error:
        raise ValueError(f"{path}: {error.msg}, in the line {error.text!r}.") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    title = next(iter(_headings(cells[0])), path.stem)
    return Sheet(path.stem, title, path, cells, exercises)


def _exercises(cells: list[Any]) -> dict[str, Exercise]:
    """Pair each answer cell with the key cell after it."""
    exercises: dict[str, Exercise] = {}
    shared: list[ast.stmt] = []  # what a check may use: imports, and the keys' helpers so far
    answer, title = None, ""
    for cell in cells:
        title = [title, *_headings(cell)][-1]
        if "exercise" in cell.metadata:
            if answer is not None:
                break
            answer = cell
        _check_markers(cell, title)
        if "key" in cell.metadata:
            if answer is None or answer.metadata.exercise != cell.metadata.key:
                raise ValueError(f"The key {cell.metadata.key!r} must follow its exercise.")
            exercise = _exercise(answer, title, ast.parse(cell.source).body, shared)
            if exercise.name in (*exercises, *COLUMNS) or not NAME.fullmatch(exercise.name):
                raise ValueError(f"Rename {exercise.name!r}: use an unused name, like my_name.")
            exercises[exercise.name], answer = exercise, None
        elif cell.cell_type == "code":
            body = ast.parse(cell.source).body
            if any(name.startswith("hidden_") for node in body for name in _defined(node)):
                raise ValueError(f'{title!r} has a hidden check in a cell without key="name".')
            shared += [node for node in body if isinstance(node, IMPORTS)]
    if answer is not None:
        raise ValueError(f'A cell with key="{answer.metadata.exercise}" must follow that exercise.')
    if not exercises:
        raise ValueError('There is no exercise. Mark its cell: # %% exercise="name" points=1')
    return exercises


def _check_markers(cell: Any, title: str) -> None:
    """Refuse markers that would let a solution or a hidden test through to the students."""
    markers = [found[2] for found in MARKER.finditer(cell.source)]
    anywhere = re.findall("(BEGIN|END) SOLUTION", cell.source)  # nbgrader heeds them all
    if "BEGIN HIDDEN TESTS" in cell.source:
        raise ValueError(f"{title!r} has HIDDEN TESTS. Put them in its key, as def hidden_...().")
    if "exercise" not in cell.metadata:
        if anywhere:
            raise ValueError(f'{title!r} has a solution in a cell without exercise="name".')
    elif not markers or not anywhere == markers == ["BEGIN", "END"] * (len(markers) // 2):
        raise ValueError(
            f"{title!r} needs ### BEGIN SOLUTION, then ### END SOLUTION, each on its own line."
        )


def _exercise(cell: Any, title: str, key: list[ast.stmt], shared: list[ast.stmt]) -> Exercise:
    """Sort a key cell into its lists, its checks and its helpers, which join ``shared``."""
    name, points = str(cell.metadata.exercise), cell.metadata.get("points")
    lists: dict[str, Any] = {label: [] for label in LISTS}
    checks: list[ast.FunctionDef] = []
    for node in key:
        if isinstance(node, ast.Assign) and (label := ast.unparse(node.targets[0])) in LISTS:
            try:
                lists[label] = ast.literal_eval(node.value)
            except ValueError:
                raise ValueError(f"{label} of {name!r} must be literal: no f-strings.") from None
        elif isinstance(node, ast.FunctionDef) and node.name.startswith(PREFIXES):
            checks.append(node)
        elif _defined(node):
            shared += _apart(node)
        else:
            raise ValueError(f"In the key of {name!r}, move into a function: {ast.unparse(node)}")
    visible, hidden = (
        _program([check for check in checks if check.name.startswith(prefix)], shared)
        for prefix in PREFIXES
    )
    written = cell.cell_type == "markdown"
    if not isinstance(points, int | float) or points <= 0:
        raise ValueError(f"{name!r} needs its points, as in: exercise={name!r} points=2")
    if written and not math.isclose(sum(marks for marks, _ in lists["RUBRIC"]), points):
        raise ValueError(f"{name!r} needs a RUBRIC of (points, text) that adds up to {points}.")
    if not written and not asked_for(visible):
        raise ValueError(f"{name!r} needs a function check_...() with the answer as a parameter.")
    answer = MARKER.sub("", cell.source).strip()
    wrong = [(_variant(answer, edit), says) for *edit, says in lists["WRONG"]]
    right = [_variant(answer, [edit] if isinstance(edit, str) else edit) for edit in lists["RIGHT"]]
    hints, rubric = lists["HINTS"], lists["RUBRIC"]
    return Exercise(
        name, title, points, written, answer, visible, hidden, hints, wrong, right, rubric
    )


def _variant(answer: str, edit: Sequence[str]) -> str:
    """Make another answer from the solution: [code to run after it] or [old, new]."""
    if len(edit) == 1:
        return f"{answer}\n{edit[0]}"
    if len(edit) != 2 or edit[0] not in answer:
        raise ValueError(
            f"In WRONG or RIGHT, {edit!r} must be a part of the solution and its swap."
        )
    return answer.replace(edit[0], edit[1])


def _program(checks: Sequence[ast.stmt], shared: list[ast.stmt]) -> str:
    """Write out checks with only what they use, so a hidden check's helper stays hidden."""
    kept = list(checks)
    for node in kept:  # grows as helpers call for helpers
        # A name means its last definition: by the end for a function, and so far for the rest.
        earlier = shared if isinstance(node, ast.FunctionDef) else shared[: shared.index(node)]
        for name in _read_by(compile(ast.unparse(node), "", "exec")):
            found = [other for other in earlier if name in _defined(other)]
            # Imports add up, as `import scipy.stats` and `import scipy.sparse` do.
            found = [o for o in found if o is found[-1] or isinstance(o, IMPORTS)]
            kept += [other for other in found if other not in kept]
    return "\n".join(ast.unparse(node) for node in [*shared, *checks] if node in kept)


def _read_by(code: CodeType) -> set[str]:
    """Name the globals that code reads. The compiler has told them from its local variables."""
    loads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {step.argval for step in dis.get_instructions(code) if step.opname in loads}
    return names.union(*(_read_by(c) for c in code.co_consts if isinstance(c, CodeType)))


def _apart(node: ast.stmt) -> list[ast.stmt]:
    """Split ``a, b = 1, 2``, so that a visible check's constant brings no other with it."""
    match node:
        case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
            return [ast.Assign([n], v, lineno=0) for n, v in zip(names, values, strict=True)]
    return [node]


def _defined(node: ast.stmt) -> Iterable[str]:
    """Name what a definition, an import or an assignment binds."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if isinstance(node, IMPORTS):
        return [alias.asname or alias.name.split(".")[0] for alias in node.names]
    if isinstance(node, ast.AnnAssign):
        return [ast.unparse(node.target)]
    targets = node.targets if isinstance(node, ast.Assign) else []
    return [name.id for part in targets for name in ast.walk(part) if isinstance(name, ast.Name)]


def _headings(cell: Any) -> list[str]:
    prose = cell.cell_type == "markdown" and "exercise" not in cell.metadata
    return re.findall(r"^#{1,3} +(.+)$", cell.source, re.MULTILINE) if prose else []
