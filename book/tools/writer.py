"""Translate prose and cell outputs into Pandoc Markdown, for the site, a deck or print.

Numbers and links are resolved here, and not by Quarto, so that a chapter built alone, its slides
and the PDF all agree with the whole book.
"""

import re
from base64 import b64decode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from pathlib import Path
from typing import Literal
from urllib.parse import quote, unquote, urlsplit

from PIL import Image

from book.tools import prose
from book.tools.chapters import NUMBERED, Cell, Chapter
from book.tools.edition import Edition
from book.tools.execute import COLOUR, Output, digest

# Pandoc's Markdown, brought into line with what Lab and GitHub show.
DIALECT = (
    "markdown+lists_without_preceding_blankline+autolink_bare_uris+gfm_auto_identifiers"
    "-citations-implicit_figures-fancy_lists-example_lists-subscript-superscript-raw_tex"
    "-blank_before_blockquote-blank_before_header-simple_tables-multiline_tables"
)
BOLD = re.compile(r"\*\*([^*\[\]]+)\*\*(?!\]\()")


def fenced(text: str, language: str) -> str:
    """Put text in a code block that nothing in it can close."""
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}{language}\n{text}\n{ticks}"


def div(attributes: str, *parts: str) -> str:
    return "\n\n".join([f"::: {{{attributes}}}", *filter(None, parts), ":::"])


def anchor(label: str) -> str:
    """Return the id for a label. Quarto would number anything called fig-, tbl- or eq- again."""
    kind, name = label.split("-", 1)
    return f"{NUMBERED[kind].lower()}-{name}"


@dataclass(frozen=True)
class Writer:
    """Writes the content of one source file, from which its links are resolved."""

    edition: Edition
    source: Path
    medium: Literal["site", "deck", "print"]

    @property
    def top(self) -> str:
        """The way from this page to the top of the site."""
        return "../" if self.medium == "deck" else ""

    def text(self, markdown: str) -> str:
        """Drop the comments, and resolve the links and glossary terms."""

        def translate(text: str) -> str:
            text = prose.FLOAT_ANCHOR.sub("", prose.COMMENT.sub("", text))
            text = "\n\n".join(map(_unlisted, text.split("\n\n")))
            text = prose.ANCHOR.sub(r"[]{#\1}", prose.LINK.sub(self._link, text))
            return BOLD.sub(self._term, text) if self.source.suffix == ".ipynb" else text

        return prose.outside(prose.LITERAL, prose.BLOCK.sub(_bare_bars, markdown), translate)

    def block(self, block: prose.Block, chapter: Chapter) -> str:
        """Write one block of a Markdown cell."""
        match block.kind:
            case "slide" | "notes":
                return ""
            case "heading":
                return f"{block.name} {self.text(block.text)} {{#{prose.slug(block.text)}}}"
            case "fence":
                return fenced(block.text, block.name or "text")
            case "callout":
                style = f".box .{prose.CALLOUTS[block.name]}"
                body = [self.block(inner, chapter) for inner in prose.blocks(block.text)]
                return div(style, div(".box-title", block.name), *body)
            case "equation" if block.name in chapter.labels:
                number = chapter.number_of(block.name)
                style = f'#{anchor(block.name)} .equation data-number="{number}"'
                return div(style, f"$${block.text}$$")
            case "equation":
                return div(".equation", f"$${block.text}$$")
        return self.text(block.text)

    def cell(self, cell: Cell, outputs: list[Output], chapter: Chapter) -> str:
        """Write a code cell with its outputs, the captioned one as a numbered figure or table."""
        code = fenced(cell.source, "python")
        if "hide-input" in cell.tags:
            folded = f"<details><summary>Show the code</summary>\n\n{code}\n\n</details>"
            code = "" if self.medium == "print" else folded
        parts = [self.output(output, cell) for output in outputs]
        if cell.label in chapter.labels and outputs:
            kind = NUMBERED[cell.label.split("-")[0]]
            pictures = [i for i, output in enumerate(outputs) if is_picture(output)]
            index = pictures[0] if pictures else -1
            caption = f"[{kind} {chapter.number_of(cell.label)}]{{.caption-number}} "
            caption += self.text(cell.caption)
            parts[index] = self._float(anchor(cell.label), parts[index], caption)
        return "\n\n".join([code, *parts])

    def output(self, output: Output, cell: Cell) -> str:
        """Write the richest form of an output that the medium can show."""
        if "ename" in output:
            message = COLOUR.sub("", f"{output['ename']}: {output['evalue']}")
            return div(".output .raised", fenced(message, ""))
        data = output.get("data") or {"text/plain": output.get("text", "")}
        html, text = data.get("text/html", ""), data.get("text/plain", "")
        if is_picture(output):
            description = cell.options.get("fig-alt", "")
            if not html or self.medium == "print":
                return self._picture(output, cell.label, description)
            return fenced(
                f'<div class="widget" data-alt="{escape(description)}">{html}</div>', "{=html}"
            )
        if markdown := data.get("text/markdown") or data.get("text/latex"):
            return markdown
        if "application/vnd.jupyter.widget-view+json" in data:  # a progress bar
            return ""
        # xarray's display is a page of its own, with icons and folds. Its text says the same.
        if html and "xr-wrap" not in html:
            html = re.sub(r'(?s)<style scoped>.*?</style>| border="1"', "", html)
            return div(".output .rich", fenced(html, "{=html}"))
        return div(".output", fenced(COLOUR.sub("", text).rstrip(), "")) if text.strip() else ""

    def _picture(self, output: Output, label: str, description: str) -> str:
        png = b64decode(output["data"]["image/png"])
        address = f"figures/{label or digest(png)}.png"
        if self.edition.files.setdefault(address, png) != png:
            self.edition.problems.append(f"{self.source.stem}: the label {label} is used twice")
        width = output["metadata"].get("image/png", {}).get("width", 700)
        if self.medium == "print":
            alt = re.sub(r"(\W)", r"\\\1", description).replace("\\ ", " ")
            return f"![{alt}]({address}){{width={min(100, width / 9):.0f}%}}"
        height = round(width / aspect(output))
        attributes = f'alt="{escape(description)}" width="{width}" height="{height}"'
        return fenced(f'<img class="plot" src="{self.top}{address}" {attributes}>', "{=html}")

    def _float(self, name: str, body: str, caption: str) -> str:
        if self.medium == "print":
            return div(f"#{name} .float", body, caption)
        opening = fenced(f'<figure id="{name}" class="float">', "{=html}")
        parts = [fenced("<figcaption>", "{=html}"), caption]
        return "\n\n".join([opening, body, *parts, fenced("</figcaption></figure>", "{=html}")])

    def _term(self, bold: re.Match[str]) -> str:
        typed = " ".join(bold[1].lower().split())
        for spelling in (typed, typed.removesuffix("s"), typed.removesuffix("es")):
            if self.medium == "site" and spelling in self.edition.terms:
                term, meaning = self.edition.terms[spelling]
                target = f"glossary.html#term-{prose.slug(term)}"
                return f"[{bold[0]}]({target} {_tooltip(meaning)}){{.term}}"
        return bold[0]

    def _link(self, link: re.Match[str]) -> str:
        """Point a link at the page or download that its target becomes, or keep only its text."""
        edition, text, target = self.edition, link["text"], urlsplit(link["target"])
        if target.scheme:
            return link[0]
        path = (self.source.parent / unquote(target.path)).resolve() if target.path else self.source
        if not (path.exists() and path.is_relative_to(edition.root)):
            edition.problems.append(f"{self.source.stem}: the link to {link['target']} is broken")
            return text
        fragment, tooltip = unquote(target.fragment), ""
        if path.suffix == ".ipynb":
            there = next((c for c in edition.chapters if c.path == path), Chapter(path))
            if fragment in there.labels:
                text = f"{NUMBERED[fragment.split('-')[0]]}\N{NBSP}{there.number_of(fragment)}"
                fragment = anchor(fragment)
            elif fragment in there.references:
                tooltip = " " + _tooltip(there.references[fragment])
            else:
                fragment = "" if fragment == there.title.replace(" ", "-") else prose.slug(fragment)
        text = re.sub(r"^(Chapters?)\s(?=\d)", "\\1\N{NBSP}", text)
        if link["image"]:
            return f"![{text}]({self.top}{quote(edition.download(path))})"
        if path in edition.pages and (self.medium == "print" or "html" in edition.formats):
            address = f"{self.top}{edition.pages[path]}.html#{fragment}".removesuffix("#")
            return f"[{text}]({address}{tooltip})"
        left_out = path.suffix == ".ipynb" or path.match("book/*.md")
        if left_out or path.is_dir() or "solutions" in path.relative_to(edition.root).parts:
            return text
        if self.medium != "site":
            return text
        return f'[{text}]({quote(edition.download(path))}){{download="{path.name}"}}'


def is_picture(output: Output) -> bool:
    return "image/png" in output.get("data", {})


def aspect(picture: Output) -> float:
    """Return a picture's width divided by its height."""
    image = Image.open(BytesIO(b64decode(picture["data"]["image/png"])))
    return image.width / image.height


def _unlisted(paragraph: str) -> str:
    """Stop Pandoc from starting a list where a sentence ends in a number at the start of a line."""
    if re.search(r"\A\s*\d+[.)] |\n\s*1[.)] ", paragraph):
        return paragraph
    return re.sub(r"(\n *\d+)([.)]\s)", r"\1\\\2", paragraph)


def _tooltip(markdown: str) -> str:
    return '"' + prose.plain(markdown).replace('"', "'") + '"'


def _bare_bars(block: re.Match[str]) -> str:
    """Lab and GitHub need a backslash before a bar in a table's code. Pandoc would print it."""
    if not block["table"]:
        return block[0]
    return prose.CODE.sub(lambda code: code[0].replace(r"\|", "|"), block[0])
