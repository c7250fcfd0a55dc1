"""The built site and decks in Chromium, served from a subfolder.

The `page` fixture also fails a test if a script throws or a request leaves the machine.
"""

import pytest

from book.tools import chapters
from book.tools.browser import each_slide, serve

each_chapter = pytest.mark.parametrize("chapter", chapters.find(), ids=lambda c: c.name)
PHONE = {"width": 375, "height": 700}
SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
CUT_OFF = """[...document.querySelectorAll("main pre.python, main div:has(> pre.python)")]
  .filter(code => code.scrollWidth > code.clientWidth + 1).map(code => code.innerText)"""


@pytest.fixture(scope="module")
def site(browser, book):
    with serve(book.parents[1]) as address:
        yield f"{address}/{book.relative_to(book.parents[1]).as_posix()}"


@pytest.fixture(autouse=True)
def nothing_is_missing(page):
    missing = []
    page.on("response", lambda response: response.status >= 400 and missing.append(response.url))
    yield
    assert not missing


def assert_moves(widget):
    """Take each control to both of its ends with the keyboard or mouse, as a reader would."""
    image = widget.locator("img")
    pictures = {image.get_attribute("src")}
    for slider in widget.locator("input[type=range]").all():
        for key in ("Home", "End"):
            slider.press(key)
            pictures.add(image.get_attribute("src"))
    for button in widget.locator("input[type=radio]").all():
        button.check()
        pictures.add(image.get_attribute("src"))
    assert len(pictures) > 1, image.get_attribute("alt")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 0


@each_chapter
def test_a_chapter_sets_its_maths_moves_its_widgets_and_fits_a_phone(site, page, chapter):
    page.goto(f"{site}/{chapter.name}.html")
    assert page.locator("main .math").count() == page.locator("main .math .katex").count() > 0
    assert page.locator("main img:not([alt]), main img[alt='']").count() == 0
    widgets = page.locator(".netlab-explore").all()
    assert len(widgets) == sum(cell.is_widget for cell in chapter.cells)
    for widget in widgets:
        assert_moves(widget)
    for width in (1024, 1280, 1400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []
    page.set_viewport_size(PHONE)
    page.wait_for_function(f"{SIDEWAYS} <= 0", timeout=10_000)


@each_chapter
def test_no_slide_overflows_and_the_widgets_move(site, page, chapter):
    faults, moved = [], 0
    for found in each_slide(page, f"{site}/slides/{chapter.name}.html"):
        faults += found
        for widget in page.locator("section.present .netlab-explore").all():
            assert_moves(widget)
            moved += 1
    assert faults == []
    assert moved == sum(cell.is_widget and "no-slide" not in cell.tags for cell in chapter.cells)
    assert page.locator("aside.notes").count() > 10


def test_a_slide_with_too_much_on_it_is_caught(site, page):
    slides = each_slide(page, f"{site}/slides/{chapters.find()[0].name}.html")
    next(slides)
    page.locator("#slide-2 .slide-body").evaluate("body => body.innerHTML = '<p>x</p>'.repeat(30)")
    assert "overflows" in next(slides)[0]


@pytest.mark.parametrize(
    ("content", "margin"),
    [
        ("<div class=sourceCode><pre><code>{}</code></pre></div>", 22),
        ("<div class=equation><p>{}</p></div>", 36),
    ],
)
def test_a_line_that_reaches_the_edge_of_its_box_overflows(site, page, content, margin):
    slides = each_slide(page, f"{site}/slides/{chapters.find()[0].name}.html")
    next(slides), next(slides)
    body = page.locator("#slide-2 .slide-body")
    overflows = "(body, html) => { body.innerHTML = html; return overflows(body); }"
    line = "<span style='display: inline-block; width: {}px'></span>".format
    room = body.evaluate("body => body.clientWidth")
    assert not body.evaluate(overflows, content.format(line(room - 80)))
    assert body.evaluate(overflows, content.format(line(room - margin)))


def test_the_speakers_window_shows_the_notes(site, page):
    next(each_slide(page, f"{site}/slides/{chapters.find()[0].name}.html"))
    opening = page.locator("aside.notes p").first.text_content()
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    popup.value.locator(".speaker-controls-notes").get_by_text(opening[:30]).wait_for()


def test_every_other_page_sets_its_maths_and_fits_a_phone(site, page, book):
    page.set_viewport_size(PHONE)
    names = {path.stem for path in book.glob("*.html")} - {c.name for c in chapters.find()}
    faults = []
    for name in sorted(names):
        page.goto(f"{site}/{name}.html")
        if page.locator(".katex-error").count() or page.evaluate(SIDEWAYS) > 0:
            faults.append(name)
    assert faults == []


def test_search_finds_a_term_and_leads_to_it(site, page):
    page.goto(f"{site}/index.html")
    page.locator("#quarto-sidebar input.aa-Input").fill("graphon")  # one query, so one list
    page.locator(".search-result-link[href*='13-exchangeable-vertices.html']").first.click()
    page.wait_for_url("**/13-exchangeable-vertices.html*")
    assert "graphon" in page.locator("main").inner_text()


@pytest.mark.parametrize(
    ("query", "first", "shown"),
    [("degeneracy", "06-fitting-ergms", "egenera"), ("Erdos", "02-random-graphs", "Erdős")],
)
def test_search_puts_the_teaching_first_and_ignores_accents(site, page, query, first, shown):
    page.goto(f"{site}/{chapters.find()[-1].name}.html")
    page.locator("#quarto-sidebar").evaluate("bar => bar.scrollTop = bar.scrollHeight")
    box = page.locator("#quarto-sidebar input.aa-Input")
    assert box.bounding_box()["y"] >= 0
    box.fill(query)
    result = page.locator(".search-result-link").first
    assert first + ".html" in result.get_attribute("href")
    assert shown in page.locator(".aa-Panel").inner_text()


def test_after_back_a_slider_and_its_picture_agree(site, page):
    page.goto(f"{site}/02-random-graphs.html")
    widget = page.locator(".netlab-explore:has([type=range])").first
    state = "w => [w.querySelector('[type=range]').value, w.querySelector('img').src]"
    start = widget.evaluate(state)
    widget.locator("[type=range]").first.press("End")
    moved = widget.evaluate(state)
    assert "Redrawn for" in widget.get_by_role("status").text_content()
    page.goto(f"{site}/glossary.html")
    page.go_back()
    assert widget.evaluate(state) in (start, moved) and start != moved


def test_a_phone_lists_the_sections_and_enlarges_a_figure(site, page):
    page.set_viewport_size(PHONE)
    page.goto(f"{site}/02-random-graphs.html")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.innerText") == "Skip to the text"
    page.keyboard.press("Enter")
    page.wait_for_function("document.activeElement.tagName === 'MAIN'")
    page.locator("main").get_by_text("On this page").click()
    page.locator(".sections a", has_text="Summary").click()
    page.wait_for_url("**#summary")
    page.locator("img.plot").first.click()
    assert page.locator("dialog img").bounding_box()["width"] > 2 * PHONE["width"]
    page.get_by_role("button", name="Close").click()
    page.locator("dialog").wait_for(state="detached")


def test_a_widget_follows_the_speakers_window_and_lets_a_clicker_by(site, page):
    next(each_slide(page, f"{site}/slides/02-random-graphs.html"))
    slider = "section.present .netlab-explore [type=range]"
    index = page.evaluate("Reveal.getSlides().findIndex(s => s.querySelector('[type=range]'))")
    page.evaluate("index => Reveal.slide(index)", index)
    with page.expect_popup() as popup:
        page.keyboard.press("s")
    speakers = popup.value.frame_locator("#current-slide iframe")
    before = page.locator("section.present .netlab-explore img").get_attribute("src")
    speakers.locator(slider).first.press("End")
    wanted = speakers.locator("section.present .netlab-explore img").get_attribute("src")
    shows = "src => document.querySelector('section.present .netlab-explore img').src === src"
    page.wait_for_function(shows, arg=wanted)
    assert wanted != before
    popup.value.close()
    page.locator(slider).first.press("PageDown")
    assert page.evaluate("Reveal.getIndices().h") == index + 1
