"""Mark one submission: run its cells, and judge each answer with the lecturer's own checks.

An answer is judged where its ``check`` stands, as it was for the student, and once more at the
end if it failed there. Hidden checks run only after every message for the student is in, and only
their outcome is kept. So no notebook can pass their inputs on to its feedback page.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from time import monotonic

from exercises.grader.cells import Cell, answers, cells_of, changes, identify, restored
from exercises.grader.release import source_notebook
from exercises.grader.sandbox import Rules
from exercises.grader.session import SETUP_SECONDS, STOPS, Session
from exercises.grader.sheets import Exercise, Sheet
from netlab.grading.checks import Verdict, asked_for

UNANSWERED = "It is unanswered, or its cell did not define all the names that were asked for."
# Compiles each module's loops, for students who use it where the solution does not.
WARM_UPS = {
    "ergm": """
import netlab
netlab.ergm.fit(netlab.datasets.florentine(), "edges + gwesp(0.25)", seed=1).gof()
""",
    "sampling": """
from netlab import sampling
school = sampling.high_school(seed=1)
sampling.transitivity(sampling.vertices(school, 100, seed=1))
sampling.triangles(sampling.ego(school, 50, seed=1))
sampling.random_walk(school, 100, seed=1)
""",
}


@dataclass
class Marked:
    """What running a submission showed. It is stored as JSON, and holds no hidden check."""

    notes: list[str] = field(default_factory=list)
    outcomes: dict[str, str] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)
    troubles: list[list[str]] = field(default_factory=list)  # a cell's start, and what it did


def mark(sheet: Sheet, cells: list[Cell], rules: Rules) -> Marked:
    """Run a submission, and record how each exercise fared and what went wrong on the way."""
    released = cells_of(source_notebook(sheet))
    cells = identify(cells, released)
    marked = Marked(list(changes(cells, released)), answers=answers(cells, released))
    checked = {name: one for name, one in sheet.exercises.items() if not one.written}
    cells = restored(cells, released)
    # An exercise is due at the last copy of its check, or of its answer if the check was deleted.
    last = {cell.role: i for i, cell in enumerate(cells)}
    due = {last.get(f"check-{name}", last.get(f"answer-{name}")): name for name in checked}
    results, errors, error = dict.fromkeys(checked, Verdict("blank")), {}, ""

    with closing(Session(rules, sheet, marked.notes)) as session:
        for i, cell in enumerate(cells):
            # The grader judges in place of the sheet's own call of check().
            if cell.kind == "code" and not (cell.role.startswith("check-") and cell in released):
                error = _run_cell(session, cell, sheet, released, marked) or error
            if name := due.get(i):  # the last error since the exercise before may explain a failure
                results[name], errors[name], error = _visible(session, checked[name]), error, ""
        for name, first in results.items():
            if not first and first.outcome not in STOPS:
                second = _visible(session, checked[name])
                results[name] = second if second or first.outcome == "blank" else first
        results |= {name: _hidden(session, checked[name]) for name in checked if results[name]}

    for name, verdict in results.items():
        message = UNANSWERED if verdict.outcome == "blank" else verdict.message
        marked.outcomes[name] = verdict.outcome
        marked.messages[name] = message if verdict else errors.get(name) or message
    wrote = any(marked.answers[name] for name in sheet.exercises if name not in checked)
    if not (wrote or marked.troubles) and set(marked.outcomes.values()) <= {"blank"}:
        marked.notes.append("blank")
    marked.notes = list(dict.fromkeys(marked.notes))
    return marked


def _run_cell(
    session: Session, cell: Cell, sheet: Sheet, released: list[Cell], marked: Marked
) -> str:
    """Run a cell and record any trouble. If the code was the student's, say what stopped it."""
    excused = {c.source for c in sheet.cells if "raises-exception" in c.metadata.get("tags", [])}
    if (ran := session.take("cell", cell.source)) or cell.source in excused:
        return ""
    marked.troubles.append([cell.source[:300], ran.message])
    if ran.outcome == "error":
        marked.notes.append("error in a cell")
    given = next((one for one in released if one.given and one.role == cell.role), None)
    if given is None:
        return f"Your cell stopped. {ran.message}"
    if cell != given:  # what the student added must not block the rest
        session.take("cell", given.source)
    return ""


def rehearse(sheet: Sheet, rules: Rules, submitted: Iterable[Cell] = ()) -> None:
    """Fill the caches by running the solution, then insist that it passes as a student's must."""
    solution = cells_of(source_notebook(sheet))
    code = "\n".join(cell.source for cell in submitted if cell.kind == "code")
    used = [name for name in WARM_UPS if re.search(rf"netlab(\.| import .*){name}", code)]
    warming = solution + [Cell("", "code", WARM_UPS[name]) for name in used]
    mark(sheet, warming, replace(rules, trusted=True, sandbox=False, seconds=SETUP_SECONDS))
    marked = mark(sheet, solution, rules)
    faults = [f"The cell {start[:40]!r}: {message}" for start, message in marked.troubles]
    faults += [f"{name}: {message}" for name, message in marked.messages.items() if message]
    if faults:
        limited = {"timed out", "out of memory"} & set(marked.notes)
        remedy = "Raise --time-limit or --memory-limit." if limited else "Mend it first."
        headline = f"The solution of {sheet.name} fails in the grader. {remedy}"
        raise ValueError("\n  ".join([headline, *faults]))


def misjudged(sheet: Sheet, rules: Rules) -> Iterator[str]:
    """Try each RIGHT and WRONG answer, and describe those that do not fare as their key says."""
    with closing(Session(rules, sheet, [])) as session:
        for cell in cells_of(source_notebook(sheet)):
            if one := sheet.exercises.get(cell.role.removeprefix("answer-")):
                session.take("keep", "", [])
                for number, code in enumerate(one.right, 1):
                    if not (verdict := _try_answer(session, one, code)[1]):
                        yield _unexpected(sheet, one, f"RIGHT {number}", verdict)
                for number, (code, says) in enumerate(one.wrong, 1):
                    seen, verdict = _try_answer(session, one, code)
                    # Without words to expect, it must get past the visible checks.
                    as_keyed = bool(seen) if says is None else not seen and says in seen.message
                    if verdict or not as_keyed:
                        yield _unexpected(sheet, one, f"WRONG {number}", verdict)
            if cell.kind == "code" and not cell.role.startswith("check-"):
                session.take("cell", cell.source)


def _try_answer(session: Session, exercise: Exercise, code: str) -> tuple[Verdict, Verdict]:
    """Return the visible verdict and the final one, and put the variables back as they were."""
    session.started = monotonic()  # each answer has a whole notebook's time
    seen = session.take("cell", code) and _visible(session, exercise)
    verdict = seen and _hidden(session, exercise)
    session.take("recall", "")
    return seen, verdict


def _unexpected(sheet: Sheet, exercise: Exercise, which: str, verdict: Verdict) -> str:
    return f"{sheet.name}, {exercise.name}, {which} gets: {verdict.message or 'It passes.'}"


def _visible(session: Session, exercise: Exercise) -> Verdict:
    """Judge an answer, and keep one that passes for its hidden checks."""
    result = session.take("check", exercise.visible)
    if result and exercise.hidden:
        session.take("keep", exercise.name, asked_for(exercise.hidden))
    return result


def _hidden(session: Session, exercise: Exercise) -> Verdict:
    """Judge the answer that was kept, and drop the message, which could describe the check."""
    if not exercise.hidden:
        return Verdict("passed")
    if verdict := session.take("recall", exercise.name) and session.take("check", exercise.hidden):
        return Verdict("passed")
    called = any(f"def {name}(" in exercise.answer for name in asked_for(exercise.hidden))
    fault = "not those on other inputs" if called else "a hidden check finds that it is not right"
    stop = STOPS.get(verdict.outcome, "")
    return Verdict("wrong", f"It passes the checks that you can see, but {fault}. {stop}".strip())
