"""A tiny course of two chapters, in a temporary folder."""

import jupytext
import nbformat
import pytest

from book.tools.chapters import Chapter
from book.tools.tidy import tidied

FIRST = r"""
# %% [markdown]
# # Counting
#
# The **density** of [the graph](#fig-dot) is given by [the ratio](#eq-density)
# ([Moreno, 1934](#ref-moreno1934)). Next comes [a section](02-more.ipynb#Going-on).
#
# > **Predict.** Is it high?
#
# ## A ratio
#
# <!-- slide: Ties over pairs
# - Only on the slide
# -->
#
# <a id="eq-density"></a>
#
# $$
# p = m / N.
# $$

# %% tags=["slide"]
from netlab.ties import TIES

p = TIES / 6
print("<b>as text</b>")

# %% [markdown]
# It is 0.33<!--= p -->, and the year was
# 1934. Nothing else is known.

# %%
#| label: fig-dot
#| fig-cap: One dot is enough. It is
#|   blue.
#| fig-alt: A "blue" dot.
from PIL import Image

Image.new("RGB", (40, 20), "blue")

# %% tags=["raises-exception"]
raise ValueError("meant to happen")

# %% [markdown]
# ## Glossary
#
# - **density**: The share of pairs that are tied.
#
# ## Notation
#
# - $m$: The number of ties.
#
# ## References
#
# - <a id="ref-moreno1934"></a>Moreno, J. L. (1934). *Who Shall Survive?*
"""
SECOND = r"""
# %% [markdown]
# # More
#
# ## Going on
#
# Recall [the picture](01-counting.ipynb#fig-dot).
#
# | Term | Size |
# |---|---|
# | `(1\|site)` | $\|x\|$ |
#
# Elsewhere `a\|b` keeps its backslash.
"""


class Course:
    def __init__(self, root):
        self.root = root
        for folder in ("notebooks", "netlab", "stan"):
            (root / folder).mkdir(parents=True)
        for name, text in {"__init__": "", "ties": "TIES = 2", "unused": ""}.items():
            (root / "netlab" / f"{name}.py").write_text(text)
        self.write()
        self.write(SECOND, "02-more")

    def write(self, text=FIRST, name="01-counting"):
        path = self.root / "notebooks" / f"{name}.ipynb"
        nbformat.write(tidied(jupytext.reads(text, "py:percent")), path)
        return Chapter(path)

    def edit(self, old, new):
        """Return the first chapter with one change."""
        assert old in FIRST
        return self.write(FIRST.replace(old, new))


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path / "my course")


@pytest.fixture(scope="module")
def shared_course(tmp_path_factory):
    return Course(tmp_path_factory.mktemp("shared") / "my course")
