"""Grade a class. Each result is stored as it comes, so a new run does only what is new."""

import json
import zlib
from argparse import Namespace
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock, Timeout

from exercises.grader.gradebook import Marks, write_grades
from exercises.grader.marking import Marked, mark, rehearse
from exercises.grader.pages import write_pages
from exercises.grader.sandbox import GRADER, ROOT, Rules, sandbox_problem
from exercises.grader.sheets import Sheet, digest
from exercises.grader.submissions import Submission, collect
from exercises.grader.upload import Gradebook
from netlab.errors import listing
from netlab.grading.stored import write_whole
from netlab.results import progress_bar

UNSURE = {"timed out", "crashed"}  # a busy machine can cause these, so they are not stored


def grade(options: Namespace, sheets: list[Sheet], rules: Rules) -> list[str]:
    """Write grades.csv, marks.csv, feedback/, summary.html and upload/. Return a report."""
    folder, out, by_name = options.folder, options.out, {sheet.name: sheet for sheet in sheets}
    if out.resolve().is_relative_to(folder.resolve()):
        raise ValueError(f"{out} is inside {folder}, which is never changed. Give another --out.")
    if rules.sandbox and (problem := sandbox_problem()):
        raise ValueError(
            "There is no sandbox here, so students' code could read and change your files and the "
            f"solutions, and use the network. {problem}"
        )
    rules = replace(rules, private=(*rules.private, folder, out))
    work = list(collect(folder, sheets).values())
    handed_in = [sheet for sheet in sheets if any(one.sheet == sheet.name for one in work)]
    for sheet in handed_in:
        copies = [one for one in work if one.cells and one.sheet == sheet.name]
        if sheet.public and copies and all(one.private for one in copies):
            raise ValueError(f"These copies of {sheet.name} are private. Give their --source.")
    if options.gradebook and len(handed_in) > 1 and not options.chapter:
        names = listing(sheet.name for sheet in handed_in)
        raise ValueError(f"{names} were handed in. Say with --chapter which make up the score.")
    table = options.gradebook and Gradebook(options.gradebook, options.column, work, handed_in)
    out.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(out / ".lock", timeout=0):
            Marks(out / "marks.csv", work, by_name)  # a slip is refused before the long run
            results = _run(work, by_name, out / "results", rules, options.workers)
            marks = Marks(out / "marks.csv", work, by_name)  # marking may have gone on meanwhile
            grades = [marks.grade(by_name[one.sheet], one, marked) for one, marked in results]
            report = table.write(out / "upload" / "grades.csv", grades) if table else []
            write_grades(out / "grades.csv", grades)
            write_pages(out, grades)
            marks.save()
    except Timeout:
        raise ValueError(f"Another run is writing to {out}. Wait for it to end.") from None
    if not table and (out / "upload" / "grades.csv").exists():
        report.append("upload/grades.csv still has an earlier run's scores. Give --gradebook.")
    statuses = Counter(note for one in grades for note in one.notes or ["ok"])
    report[:0] = [f"{count:5}  {note}" for note, count in statuses.most_common()]
    if waiting := sum(one.to_mark for one in grades):
        report.append(f"Written answers to mark: {waiting}. Fill in marks.csv, and run this again.")
    return [*report, f"The results are in {out}. Open summary.html first."]


def _run(
    work: list[Submission], sheets: dict[str, Sheet], store: Path, rules: Rules, workers: int
) -> list[tuple[Submission, Marked]]:
    """Run what has no stored result. A result's name covers all that could change it."""
    folders = filter(None, [ROOT / "netlab", ROOT / "stan", GRADER, rules.files])
    files = sorted(p for f in folders for p in f.rglob("*") if "__pycache__" not in p.parts)
    sums = [(path.name, zlib.crc32(path.read_bytes())) for path in files if path.is_file()]
    setting = digest(rules.seconds, rules.megabytes, sums)

    def run(one: Submission) -> tuple[Submission, Marked]:
        if place(one).exists():
            return one, Marked(**json.loads(place(one).read_bytes()))
        marked = mark(sheets[one.sheet], one.cells, rules) if one.cells else Marked()
        if one.cells and not UNSURE & set(marked.notes):
            write_whole(place(one), json.dumps(asdict(marked)).encode())
        return one, marked

    def place(one: Submission) -> Path:
        solution = sheets[one.sheet].path.read_bytes().hex()
        return store / f"{digest(one.student.label, solution, setting, one.cells)}.json"

    to_do = [one for one in work if one.cells and not place(one).exists()]
    for name in sorted({one.sheet for one in to_do}):
        rehearse(sheets[name], rules, (c for one in to_do if one.sheet == name for c in one.cells))
    with ThreadPoolExecutor(workers) as pool:
        try:
            return list(progress_bar("Grading", pool.map(run, work), len(work)))
        except BaseException:
            rules.cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise
