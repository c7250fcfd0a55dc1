"""The way back to the course site: its own table, with the scores filled in.

Headings may be translated, so columns are found by their place and their contents. The rules are
those of Canvas's GradebookImporter and of Moodle's offline grading worksheet.
"""

import re
from pathlib import Path

from exercises.grader.gradebook import NUMBER, Grade, number, read_table, write_table
from exercises.grader.sheets import Sheet
from exercises.grader.submissions import Submission
from netlab.errors import listing

LATE = re.compile(r"\d .* late\b")  # in Moodle's status. Its zip does not say.

type Row = list[str]


class Gradebook:
    """A site's table, the ``column`` for the scores, and the ``rows`` of each student in it."""

    def __init__(self, path: Path, title: str, work: list[Submission], sheets: list[Sheet]) -> None:
        self.table, self.style = read_table(path, r"^.*?([,;\t])")
        top, *body = filter(any, self.table)
        if any(one.student.site == "Canvas" for one in work):
            self.column = _assignment(path, top, title, sheets)
            ids = 2 if top[0] == "LastName" else 1  # the name may take two columns
            body = [row for row in body if len(row) > self.column]
            # The row of points possible has a label, and no student's number.
            self.most = next((row[self.column] for row in body if row[0] and not row[ids]), "")
        else:
            self.column, ids = _grade_column(path, body), 0
            self.most = body[0][self.column + 1]
        self.heading = top[self.column]
        if self.most and not NUMBER.fullmatch(self.most):
            raise ValueError(f"{path} has {self.most!r} for the points possible. Type a number.")
        self.listed = {found[0]: row for row in body if (found := re.search(r"\d+", row[ids]))}
        self.rows: dict[str, list[Row]] = {}
        for label, student in {one.student.label: one.student for one in work}.items():
            # On Canvas, the last number is an attachment's, and the first may end a group's name.
            numbers = student.numbers[:-1] or student.numbers
            rows = [self.listed[n] for n in dict.fromkeys(numbers) if n in self.listed]
            # On Moodle, a group's folder has the group's name, and a number that is no member's.
            group = [r for r in body if student.name and _letters(student.name) in self._about(r)]
            if not group and (len(rows) > 1 or (rows and rows in self.rows.values())):
                raise ValueError(f"{path}: the number in {label} is not theirs alone.")
            self.rows[label] = group or rows
        if not any(self.rows.values()):
            raise ValueError(
                f"{path} has none of the numbers in the export. Download both from one assignment. "
                "For Canvas's anonymous marking, which takes no table, leave out --gradebook."
            )

    def write(self, path: Path, grades: list[Grade]) -> list[str]:
        """Fill in each score that is final, out of the site's points, and say what was not."""
        total = sum({grade.sheet.name: grade.max_score for grade in grades}.values())
        most = number(self.most or "0") or total
        run = {grade.student for grade in grades if grade.submission.cells or grade.score}
        waiting = {grade.student for grade in grades if grade.to_mark}
        point = "," if "," in self.most else "."
        for grade in grades:
            score = sum(one.score for one in grades if one.student == grade.student)
            for row in self.rows[grade.student]:
                if "late" not in grade.notes and any(map(LATE.search, row[: self.column])):
                    grade.notes.append("late")
                # EX is excused. Work that could not be run, such as a link, may be marked already.
                kept = row[self.column] == "EX" or (row[self.column] and grade.student not in run)
                if not (kept or grade.student in waiting):
                    row[self.column] = f"{round(score * most / total, 2):g}".replace(".", point)
        write_table(path, self.table, **self.style)
        unmatched = [r for r in self.listed.values() if all(r not in v for v in self.rows.values())]
        no_feedback = {grade.student for grade in grades if not grade.submission.student.head}
        left = {
            "Left blank until their written answers are marked": waiting,
            "Nothing could be run, so 0 unless already scored": self.rows.keys() - run,
            "The site takes no file of feedback for these, so send it by hand": no_feedback,
            "In the export but not in the table": [s for s, rows in self.rows.items() if not rows],
            "In the table but not in the export": [" ".join(row[:2]) for row in unmatched],
        }
        report = [f"The scores went into the column {self.heading!r}."]
        report += [f"Scores out of {total:g} were scaled to the site's {most:g}."] * (most != total)
        report += [f"The table gives no maximum, so scores are out of {total:g}."] * (not self.most)
        return report + [f"{why}: {'; '.join(sorted(who))}." for why, who in left.items() if who]

    def _about(self, row: Row) -> list[str]:
        return [_letters(cell) for cell in row[2 : self.column] if cell]


def _letters(name: str) -> str:
    """Drop what Moodle changes in the name of a folder."""
    return re.sub(r"[\W_]", "", name)


def _words(name: str) -> list[str]:
    """Split a name so that week3 is 'Week 3', and week11 is not 'Week 1.1'."""
    return re.findall(r"\d+|[^\W\d_]+", name.casefold())


def _assignment(path: Path, top: Row, title: str, sheets: list[Sheet]) -> int:
    """Find Canvas's column: the one asked for, or else the sheet's own, or else the only one."""
    found = {i: m.groups() for i, h in enumerate(top) if (m := re.fullmatch(r"(.*) \((\d+)\)", h))}
    if title:
        named = [i for i in found if title.casefold() in map(str.casefold, (top[i], *found[i]))]
    else:
        names = [_words(name) for sheet in sheets for name in (sheet.name, sheet.title)]
        named = [i for i in found if _words(found[i][0]) in names]
    if len(choices := named if named or title else list(found)) != 1:
        titles = listing((top[i] for i in found), most=100) or "none, so it is not Canvas's"
        raise ValueError(f"Name the assignment with --column. Those in {path} are: {titles}.")
    return choices[0]


def _grade_column(path: Path, body: list[Row]) -> int:
    """Find Moodle's column. It precedes the maximum grade, which is one number in every row."""
    columns = [set(column) for column in zip(*body, strict=False)]
    for i in reversed(range(1, len(columns) - 2)):
        grades, most = columns[i] - {""}, columns[i + 1]
        if len(most) == 1 and all(map(NUMBER.fullmatch, grades | most)):
            return i
    raise ValueError(
        f"{path} is not Moodle's grading worksheet for an assignment that is marked in points, "
        "or the submissions are not named as Canvas or Moodle exports them."
    )
