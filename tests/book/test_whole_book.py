"""The real book holds everything that it should, and no solutions."""

import json
import re

from bs4 import BeautifulSoup

import netlab
from book.tools import api, chapters, prose


def test_every_chapter_has_its_page_deck_sheet_and_downloads(book):
    for chapter in chapters.find():
        page = BeautifulSoup((book / f"{chapter.name}.html").read_text("utf-8"), "html.parser")
        numbers = [" ".join(tag.text.split()) for tag in page.select(".caption-number")]
        count = sum(label.startswith("fig-") for label in chapter.labels)
        expected = [f"Figure {chapter.number}.{i + 1}" for i in range(count)]
        assert [number for number in numbers if "Figure" in number] == expected
        sheet = (book / f"{chapter.name}-exercises.html").read_text("utf-8")
        assert f'download="{chapter.name}-exercises.ipynb"' in sheet
        assert page.find("a", download=f"{chapter.name}.ipynb")
        assert (book / "slides" / f"{chapter.name}.html").exists()
        for path in (chapter.path, chapter.sheet.path):
            download = book / "downloads" / path.relative_to(chapters.ROOT)
            assert download.read_bytes() == path.read_bytes()


def test_the_manual_shows_each_template_with_its_figures(book):
    pages = [book / f"template-{template.name}.html" for template in chapters.templates()]
    assert pages and all('class="plot' in page.read_text("utf-8") for page in pages)


def test_no_page_shows_a_solution_or_leftover_markup(book):
    assert not list(book.glob("**/solutions"))
    for entry in json.loads((book / "search.json").read_bytes()):
        if re.match(r"\d\d-", entry["href"]):
            leftover = re.search(r"BEGIN SOLUTION|:::|#\||&lt;!--|<!--|\]\{[.#]", entry["text"])
            assert not leftover, (entry["href"], leftover)


def test_no_table_has_a_bare_bar_that_would_split_a_cell_in_lab_or_on_github():
    pages = [*chapters.ROOT.glob("*.md"), *chapters.ROOT.glob("book/*.md")]
    blocks = [block for page in pages for block in prose.blocks(page.read_text("utf-8"))]
    for chapter in chapters.find():
        blocks += [
            block for cell in [*chapter.cells, *chapter.sheet.cells] for block in cell.blocks
        ]
    tables = [block.text.splitlines() for block in blocks if block.kind == "table"]
    bars = re.compile(r"(?<!\\)\|").findall
    assert tables
    assert [row for rows in tables for row in rows if bars(row) != bars(rows[0])] == []


def test_the_pdf_has_a_picture_for_every_figure(book):
    figures = [label for c in chapters.find() for label in c.labels if label.startswith("fig-")]
    pdf = (book / "netlab.pdf").read_bytes()
    assert len(re.findall(rb"/S ?/Figure", pdf)) >= len(figures)


def test_the_reference_documents_every_public_function(book):
    for name in ("datasets", "ergm", "p1", "plots", "sampling", "spatial"):
        page = BeautifulSoup((book / f"api-{name}.html").read_text("utf-8"), "html.parser")
        entries = {tag["id"] for tag in page.select("section.api-name")}
        public = api.exported(getattr(netlab, name))
        assert entries == {name for name, member in public.items() if callable(member)} != set()


def test_a_docstring_keeps_its_formulas_and_examples():
    text = api.markdown(
        "Weigh a * b * c by ``w_i``.\n\nParameters\n----------\nw\n    The\n    weight.\n"
        'kind : str, optional\n    By default "flat".\n\n'
        "Examples\n--------\n>>> 2 * 3\n6"
    )
    assert r"Weigh a \* b \* c by ``w_i``." in text
    assert '`kind` (str, optional)\n:   By default `"flat"`.' in text
    assert "`w`\n:   The weight." in text and "```python\n2 * 3\n# 6\n```" in text
