"""Find a Stan program, show it, and compile it once for each user."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import cmdstanpy
from filelock import FileLock

from netlab.errors import suggestion
from netlab.spatial import toolchain

type Program = str | os.PathLike[str]

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the programs inside the package, and the repository beside it.
FOLDER = _PACKAGE / "stan" if (_PACKAGE / "stan").is_dir() else _PACKAGE.parent / "stan"

_STRING_OR_GAP = re.compile(r'("[^"\n]*")|(?://[^\n]*|/\*.*?\*/|\s)+', re.DOTALL)


@dataclass(frozen=True, repr=False)
class Source:
    """Stan code that shows itself as code in a notebook."""

    name: str
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return f"````stan\n{self.text}\n````"


def programs() -> list[str]:
    """Name the Stan programs that come with netlab."""
    return sorted(path.stem for path in FOLDER.glob("*.stan"))


def source(program: Program, *blocks: str) -> Source:
    """Return a program's code, or the named blocks of it.

    ``program`` is a name from `programs`, the path of a ``.stan`` file, or Stan code itself.

    >>> source("data {\\n  int n;\\n}\\nmodel {\\n}", "data")
    data {
      int n;
    }
    """
    if isinstance(program, str) and "{" in program:
        name, text = "program", program
    else:
        path = FOLDER / f"{program}.stan" if program in programs() else Path(program)
        if not path.is_file():
            hint = suggestion(path.stem, programs())
            raise ValueError(f"There is no Stan program or file {str(program)!r}. {hint}")
        name, text = path.stem, path.read_text(encoding="utf-8-sig")
    if blocks:
        found = {m[1]: m[0] for m in re.finditer(r"^(\w[\w ]*) \{.*?^\}", text, re.M | re.S)}
        for block in blocks:
            if block not in found:
                raise ValueError(f"{name} has no block {block!r}. {suggestion(block, found)}")
        text = "\n".join(found[block] for block in blocks)
    return Source(name, text.strip())


def cache_folder() -> Path:
    """Return where compiled programs are kept: under ``NETLAB_CACHE``, or the user's cache."""
    return toolchain.cache_roots()[0] / "stan"


def executable(program: Program) -> Path:
    """Return the compiled program, compiling it if this user never has.

    The cache may be shared and read-only. A program that it lacks then goes to the user's own.
    """
    code = source(program)
    if (cmdstan := toolchain.cmdstan()) is None:
        raise RuntimeError(
            "This model needs CmdStan, which was not found. Run `python -m netlab.spatial` to "
            "fetch it (in a notebook, `!python -m netlab.spatial`), or start the course with "
            "`python course.py`, or run `conda install -c conda-forge cmdstan`."
        )
    # A new comment costs no compilation. A new CmdStan does: programs link to its libraries.
    meaning = _STRING_OR_GAP.sub(lambda match: match[1] or " ", code.text).strip()
    key = hashlib.sha256(f"{cmdstan} {cmdstanpy.cmdstan_version()} {meaning}".encode())
    target = toolchain.cached(f"stan/{key.hexdigest()[:20]}" + ".exe" * toolchain.WINDOWS)
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():  # Another notebook may have built it while this one waited.
                _build(code, target)
    return target


def _build(code: Source, target: Path) -> None:
    toolchain.require_compiler()
    print(f"Compiling {code.name}.stan. This takes about a minute, and happens once.", flush=True)
    # Built aside and then renamed, so an interrupted build leaves nothing that looks whole.
    with TemporaryDirectory(dir=target.parent) as folder, cmdstanpy.disable_logging():
        file = Path(folder, "program.stan")
        file.write_text(code.text, encoding="utf-8")
        # The optimiser takes derivatives of whole vectors at once. It is still experimental, so
        # it is used only on the programs that are tested with it.
        tested = [source(name).text for name in ("regression", "site_year")]
        options = {"O1": True} if code.text in tested else {}
        try:
            Path(cmdstanpy.compile_stan_file(file, stanc_options=options)).replace(target)
        except ValueError as error:
            mistake = re.search(r"(Syntax|Semantic) error.*?(?=\n\S*make|\Z)", str(error), re.S)
            detail = mistake[0] if mistake else error
            raise ValueError(f"{code.name}.stan does not compile. {detail}") from None
