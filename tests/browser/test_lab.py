"""The course as a student meets it: in JupyterLab, in a real browser."""

import re
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import nbformat
import psutil
import pytest

from book.tools import chapters
from tests.browser import lab_driver as lab

pytestmark = pytest.mark.xdist_group("lab")
KERNEL = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with lab.serve(tmp_path_factory.mktemp("lab")) as server:
        yield server


@pytest.fixture(scope="module")
def tab(browser, server):
    """One tab for all the tests, since Lab is slow to load."""
    page = browser.new_page(viewport={"width": 1300, "height": 900})
    hosts = set()
    page.on("request", lambda request: hosts.update(re.findall(r"^https?://([^:/]+)", request.url)))
    lab.enter(page, server)
    yield page
    page.close()
    assert hosts == {"localhost"}


def run(tab, server, name, source, *later):
    cells = [nbformat.v4.new_code_cell(source), *later]
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, Path(server["root_dir"]) / "notebooks" / f"test-{name}.ipynb")
    return lab.run(tab, f"notebooks/test-{name}.ipynb").first


def test_lab_listens_on_this_machine_only_and_wants_its_token(server):
    sockets = psutil.Process(server["pid"]).net_connections()
    addresses = {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}
    assert addresses and addresses <= {"127.0.0.1", "::1"}
    fetch = build_opener(ProxyHandler({})).open
    with pytest.raises(HTTPError, match="403"):
        fetch(f"{server['url']}api/contents")
    assert fetch(f"{server['url']}api/contents?token={server['token']}").status == 200
    with pytest.raises(HTTPError, match="404"):
        fetch(f"{server['url']}formgrader?token={server['token']}")


def test_links_lead_from_the_contents_to_a_chapter_its_sheet_and_a_guide(tab):
    def follow(link, title):
        front = tab.locator(".jp-MainAreaWidget:not(.lm-mod-hidden)")
        front.locator(f"a[href*='{link}']").last.click()
        front.locator("h1", has_text=title).wait_for()

    tab.locator(".jp-RenderedMarkdown h1", has_text="Statistics of Networks").wait_for()
    follow("book/data.md", "data")
    tab.get_by_role("tab", name="contents.ipynb").click()
    follow("notebooks/05-ergm", "Exponential random graph models")
    follow("exercises/05-ergm", "Exercises")
    assert "Nbgrader" not in tab.get_by_role("menubar").inner_text()


def test_a_widget_skips_stale_positions_remembers_pictures_and_reports_errors(tab, server):
    source = """
from netlab import explore
drawn = []
def draw(ax, k):
    drawn.append(1 / (k - 13))
    ax.set_title(k)
    return f"<b>{k}</b> is picture {len(drawn)}"
explore(draw, k=range(20))
drawn.clear()"""
    widget = run(tab, server, "protocol", source)
    note = widget.locator(".netlab-note")
    widget.locator("input").evaluate(
        """input => { for (const k of [1, 2, 3, 4, 5, 6]) {
          input.value = k;
          input.dispatchEvent(new Event("input", { bubbles: true }));
        }}"""
    )
    lab.move(widget, 0, 6)
    assert note.inner_text() == "<b>6</b> is picture 2"
    lab.move(widget, 0, 1)
    assert note.inner_text() == "<b>1</b> is picture 1"
    with pytest.raises(Exception, match="ZeroDivisionError"):
        lab.move(widget, 0, 13)
    widget.locator("input").press("ArrowRight")
    note.filter(has_text="<b>14</b> is picture 3").wait_for()
    lab.close(tab)


def test_run_all_is_awaited_past_an_expected_error(tab, server):
    source = "from netlab import explore\nexplore(lambda ax, k: None, k=[0, 1])"
    expected = nbformat.v4.new_code_cell("1 / 0", metadata={"tags": ["raises-exception"]})
    last = nbformat.v4.new_code_cell("import time\ntime.sleep(1)\nraise KeyError('the last')")
    with pytest.raises(AssertionError, match="the last"):
        run(tab, server, "expected-error", source, expected, last)
    lab.close(tab)


def test_an_interrupted_picture_can_be_asked_for_again(tab, server):
    source = """
from netlab import explore
interruptions = [KeyboardInterrupt]
def draw(ax, k):
    if k == 1 and interruptions:
        raise interruptions.pop()
    return f"picture {k}"
explore(draw, k=range(3))"""
    widget = run(tab, server, "interrupt", source)
    with pytest.raises(Exception, match="KeyboardInterrupt"):
        lab.move(widget, 0, 1)
    for k in (2, 1):
        lab.move(widget, 0, k)
        assert widget.locator(".netlab-note").inner_text() == f"picture {k}"
    lab.close(tab)


def test_pictures_are_drawn_ahead_for_the_control_with_the_mouse_or_the_focus(tab, server):
    source = """
from netlab import explore
def draw(ax, k=1, word="a"):
    open("drawn-ahead.txt", "a").write(f"{k}{word} ")
explore(draw, k=range(3), word=["a", "b"])
open("drawn-ahead.txt", "w").close()"""
    widget = run(tab, server, "ahead", source)
    tab.wait_for_function(f"{KERNEL}.status === 'idle'")
    widget.get_by_role("radiogroup").hover()
    drawn = Path(server["root_dir"]) / "notebooks" / "drawn-ahead.txt"
    for _ in range(1200):
        if not drawn.read_text():
            tab.wait_for_timeout(100)
    assert drawn.read_text() == "1b " and widget.get_by_role("status").text_content() == ""
    lab.move(widget, 1, 1)
    assert widget.get_by_role("status").text_content() == "Redrawn for k 1, word b. "
    assert drawn.read_text() == "1b "
    tab.mouse.move(0, 0)
    tab.wait_for_function(f"{KERNEL}.status === 'idle'")
    widget.get_by_role("slider").focus()
    for _ in range(1200):
        if len(drawn.read_text().split()) < 3:
            tab.wait_for_timeout(100)
    assert drawn.read_text() == "1b 2b 0b "
    assert widget.evaluate("widget => getComputedStyle(widget).colorScheme") == "light"
    tab.mouse.move(0, 0)
    lab.close(tab)


def test_without_its_kernel_a_widget_gives_way_to_the_saved_picture(tab, server):
    def shows_the_saved_picture():
        panel.get_by_text("To use the controls, run").wait_for()
        shown = panel.locator(".jp-OutputArea").inner_text()
        assert "k: 0. <b>$1 or $2</b>" in shown and "widget" not in shown
        assert panel.locator("img:visible").count() == 1 and not widget.is_visible()

    source = "from netlab import explore\nexplore(lambda ax, k: '<b>$1 or $2</b>', k=[0, 1])"
    widget = run(tab, server, "saved", source)
    panel = tab.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")
    lab.move(widget, 0, 1)
    assert panel.locator("img:visible").count() == 1 and widget.is_visible()
    tab.evaluate(f"{KERNEL}.restart()")
    shows_the_saved_picture()

    tab.evaluate("jupyterapp.shell.currentWidget.context.save()")
    lab.close(tab)
    reopen = "path => jupyterapp.commands.execute('docmanager:open', { path }).then(() => null)"
    tab.evaluate(reopen, "notebooks/test-saved.ipynb")
    panel.get_by_text("model not found").wait_for(state="attached")
    shows_the_saved_picture()
    lab.close(tab)


def up_to_first_widget(chapter):
    """Return the code up to a chapter's first widget. The book's build runs the rest."""
    cells = [c for c in chapter.cells if c.is_code and "raises-exception" not in c.tags]
    last = next(k for k, cell in enumerate(cells) if cell.is_widget)
    # One cell is far quicker for Lab to show than many, and the other figures need not be drawn.
    before = "\nplt.close('all')\n".join(cell.source for cell in cells[:last])
    return f"import matplotlib.pyplot as plt\n{before}\nplt.close('all')\n{cells[last].source}"


@pytest.mark.parametrize("chapter", chapters.find(), ids=lambda chapter: chapter.name)
def test_a_widget_of_each_chapter_redraws(tab, server, chapter):
    widget = run(tab, server, chapter.name, up_to_first_widget(chapter))
    pictures = {lab.picture(widget)}
    for end in (0, lab.controls(widget)[0]["last"]):
        lab.move(widget, 0, end)
        pictures.add(lab.picture(widget))
    lab.close(tab)
    assert len(pictures) > 1
