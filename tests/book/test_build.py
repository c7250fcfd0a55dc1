import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup

from book.tools import site
from book.tools.build import build, main
from book.tools.chapters import BookError


@pytest.fixture(scope="module")
def first_build(shared_course, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    (out / "notes.txt").write_text("mine")
    before = site.read(shared_course.root / "notebooks")
    build(out, [1, 2], root=shared_course.root)
    assert site.read(shared_course.root / "notebooks") == before
    return out


@pytest.fixture
def out(first_build, shared_course, tmp_path):
    yield shutil.copytree(first_build, tmp_path / "out")
    shared_course.write()


def read(path):
    return BeautifulSoup(path.read_text("utf-8"), "html.parser")


def text(tag):
    return " ".join(tag.get_text().split())


def test_a_page_numbers_its_figures_and_equations_and_links_to_them(out):
    page = read(out / "01-counting.html").main
    assert "The density of Figure 1.1 is given by Equation 1.1 (Moreno, 1934)" in text(page)
    assert text(page.figcaption) == "Figure 1.1 One dot is enough. It is blue."
    assert page.figure.img["alt"] == 'A "blue" dot.'
    assert page.select_one("#equation-density")["data-number"] == "1.1"
    assert page.select_one("a.term")["href"] == "glossary.html#term-density"
    link = read(out / "02-more.html").main.find("a", string="Figure\N{NBSP}1.1")
    assert link["href"] == "01-counting.html#figure-dot"


def test_a_page_shows_outputs_as_text_and_none_of_the_markup(out):
    page = read(out / "01-counting.html").main
    assert "<b>as text</b>" in text(page) and "ValueError: meant to happen" in text(page)
    assert "It is 0.33, and the year was 1934. Nothing" in text(page)
    assert not any(hidden in str(page) for hidden in ("Only on the slide", "#|", "Traceback"))


def test_a_bar_in_a_tables_code_loses_the_backslash_that_lab_needs(out):
    page = read(out / "02-more.html").main
    assert [text(code) for code in page.select("code")] == ["(1|site)", r"a\|b"]
    assert r"\|x\|" in text(page.select_one("td .math"))


@pytest.mark.parametrize(
    ("name", "entry"),
    [("glossary", "share of pairs"), ("notation", "number of ties"), ("references", "Survive?")],
)
def test_the_closing_lists_are_gathered(out, name, entry):
    assert entry in text(read(out / f"{name}.html").main)


def test_a_deck_shows_the_exhibits_and_keeps_the_prose_as_notes(out):
    slides = read(out / "slides" / "01-counting.html").select("section.slide")
    titles = [
        "Counting",
        "Predict",
        "1.1 A ratio",
        "Ties over pairs",
        "A ratio",
        "One dot is enough",
    ]
    assert [text(slide.h2) for slide in slides] == titles
    assert text(slides[3].select_one(".slide-body")) == "Only on the slide p = m / N"
    assert "It is 0.33" in text(slides[4].aside)


def test_an_unchanged_rebuild_does_no_work(out, shared_course, capsys):
    before = site.read(out)
    build(out, [1, 2], root=shared_course.root)
    assert capsys.readouterr().out == ""
    assert site.read(out) == before
    assert before["netlab.pdf"].startswith(b"%PDF") and before["notes.txt"] == b"mine"


def test_rebuilding_one_chapter_keeps_the_rest_and_removes_what_is_stale(
    out, shared_course, capsys
):
    shared_course.write("# %% [markdown]\n# # More\n#\n# ## Going on\n#\n# Zebras.", "02-more")
    build(out, [2], ["html"], root=shared_course.root)
    assert "Rendering 02-more" in (work := capsys.readouterr().out) and "01-counting" not in work
    search = (out / "search.json").read_text("utf-8")
    assert "Zebras" in search and "Nothing else is known" in search
    assert (out / "netlab.pdf").exists() and (out / "slides" / "01-counting.html").exists()

    (shared_course.root / "notebooks" / "01-counting.ipynb").unlink()
    build(out, [2], ["html"], root=shared_course.root)
    assert not (out / "01-counting.html").exists() and (out / "notes.txt").exists()


@pytest.mark.parametrize(("old", "new"), [("0.33", "0.43"), ("(#fig-dot)", "(#fig-gone)")])
def test_a_failed_build_leaves_the_folder_as_it_was(out, shared_course, old, new):
    before = site.read(out)
    shared_course.edit(old, new)
    with pytest.raises(BookError, match="01-counting: the"):
        build(out, [1], root=shared_course.root)
    assert site.read(out) == before


def test_a_repository_brings_links_and_notebooks_that_install_the_course(out, shared_course):
    build(out, [1], ["html"], shared_course.root, "git@github.com:some-one/net.lab.git")
    build(out, [1], ["html"], shared_course.root)  # The folder remembers it.
    links = {a.text: a["href"] for a in read(out / "01-counting.html").select(".buttons a")}
    path = "notebooks/01-counting.ipynb"
    assert links["Open in Colab"].endswith(f"/github/some-one/net.lab/blob/book-downloads/{path}")
    assert links["Open in Binder"].endswith(
        f"/gh/some-one/net.lab/HEAD?urlpath=lab/tree/work/{path}"
    )
    cells = nbformat.read(out / links["Download the notebook"], 4).cells
    assert "git+https://github.com/some-one/net.lab" in cells.pop(1).source
    assert cells == nbformat.read(shared_course.root / path, 4).cells


@pytest.mark.parametrize("address", ["a/b", "https://example.org/a/b", 'https://github.com/a/b";c'])
def test_a_repository_that_colab_cannot_open_is_refused(tmp_path, capsys, address):
    assert main(["--repository", address, "--out", str(tmp_path)]) == 1
    assert "github.com/OWNER/REPOSITORY" in capsys.readouterr().err


def test_someone_elses_file_is_never_overwritten(shared_course, tmp_path):
    (tmp_path / "netlab.pdf").write_text("mine")
    with pytest.raises(BookError, match="did not write: netlab.pdf"):
        build(tmp_path, [1], ["pdf"], root=shared_course.root)
    assert site.read(tmp_path) == {"netlab.pdf": b"mine"}


def test_an_unknown_chapter_is_refused(tmp_path, capsys):
    assert main(["--chapter", "99", "--out", str(tmp_path)]) == 1
    assert "There is no chapter 99" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("html", "says"),
    [
        ('<a href="../b.html#here">', None),
        ('<a href="https://example.org">', None),
        ('<a href="../b.html#gone">', "is broken"),
        ('<a href="b.html">', "is broken"),
        ('<a href="/b.html">', "is broken"),
        ('<img src="gone.png">', "is broken"),
        ('<script src="https://example.org/a.js"></script>', "must work offline"),
    ],
)
def test_links_must_work_offline_and_from_a_subfolder(html, says):
    found = list(site.broken_links({"slides/a.html": html.encode(), "b.html": b'<p id="here">'}))
    assert [says in problem for problem in found] == [True] * bool(says)
