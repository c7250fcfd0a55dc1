"""Run a Stan program, and return its draws only if they can be trusted."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any

import cmdstanpy
import numpy as np
from arviz_base import from_dict
from pandas import NA
from xarray import DataTree

from netlab.errors import FitError, listing, whole_number
from netlab.graphs import Seed
from netlab.results import progress_bar
from netlab.spatial.diagnostics import diagnose
from netlab.spatial.programs import Program, cache_folder, executable, programs, source

__all__ = [
    "SamplingError",
    "cache_folder",
    "diagnose",
    "executable",
    "programs",
    "sample",
    "source",
]

_ARVIZ_NAMES = {
    "lp__": ("lp", float),
    "accept_stat__": ("acceptance_rate", float),
    "stepsize__": ("step_size", float),
    "treedepth__": ("tree_depth", int),
    "n_leapfrog__": ("n_steps", int),
    "divergent__": ("diverging", bool),
    "energy__": ("energy", float),
}


class SamplingError(FitError):
    """Draws that cannot be trusted. ``trace`` holds them, and ``diagnosis`` says why."""


def sample(
    program: Program,
    data: Mapping[str, Any],
    *,
    dims: Mapping[str, list[str]] | None = None,
    coords: Mapping[str, Any] | None = None,
    seed: Seed = None,
    chains: int = 4,
    draws: int = 1000,
    warmup: int = 1000,
    check: bool = True,
    **options: Any,
) -> DataTree:
    """Sample a Stan program's posterior, and return it as an ArviZ trace.

    Parameters
    ----------
    program
        A name from `programs`, the path of a ``.stan`` file, or Stan code.
    data
        A value for each name in the program's data block.
    dims, coords
        The dimensions of each variable, and the labels along each dimension:
        ``dims={"effect": ["site"]}, coords={"site": names}``.
    draws, warmup
        Iterations in each chain.
    check
        If the run fails `diagnose`, try twice more with smaller steps or longer chains, and
        then raise `SamplingError`. With False, return the first run, however bad it is.
    options
        For cmdstanpy's ``sample``: ``adapt_delta``, ``inits``, ``metric``, ``thin``, ...

    A variable ``y_rep`` goes to the group ``posterior_predictive`` as ``y``, with the data ``y``
    in ``observed_data``. A variable ``log_lik`` goes to the group ``log_likelihood``.
    """
    rng = np.random.default_rng(seed)
    for name, value in data.items():
        _require_numbers(name, value)

    def attempt(**settings: Any) -> DataTree:
        variables, statistics = run(program, data, rng, **settings)
        groups: dict[str, dict] = {"posterior": variables, "sample_stats": statistics}
        all_dims = dict(dims or {})
        for name in [name for name in variables if name.endswith("_rep")]:
            y = name.removesuffix("_rep")
            groups.setdefault("posterior_predictive", {})[y] = variables.pop(name)
            if name in all_dims:
                all_dims[y] = all_dims[name]
            if y in data:
                groups.setdefault("observed_data", {})[y] = np.asarray(data[y])
        if "log_lik" in variables:
            groups["log_likelihood"] = {"log_lik": variables.pop("log_lik")}
        return labelled(groups, all_dims, coords or {})

    settings = {"chains": chains, "draws": draws, "warmup": warmup, "check": check, **options}
    return until_trusted(attempt, settings)


def until_trusted(
    attempt: Callable[..., DataTree], settings: dict[str, Any], watch: Iterable[str] | None = None
) -> DataTree:
    """Call ``attempt(**settings)`` up to three times, each more careful than the last."""
    settings = dict(settings)
    if not settings.pop("check", True):
        return attempt(**settings)
    if settings["chains"] < 2:
        raise ValueError("R-hat compares chains with each other. Use chains=2 or more.")
    for left in (2, 1, 0):
        trace = attempt(**settings)
        diagnosis = diagnose(trace, watch)
        if diagnosis.ok:
            return trace
        settings["warmup"] = max(2 * settings["warmup"], 500)
        # Slow chains often mark a narrow region, in which a longer last run would diverge.
        if diagnosis.divergences or left == 1:
            settings["adapt_delta"] = 1 - (1 - settings.get("adapt_delta", 0.8)) / 5
        if diagnosis.slow:
            settings["draws"] *= 2
    raise SamplingError(
        f"After three runs, the posterior cannot be trusted: {'; '.join(diagnosis.problems)}. "
        "Try more draws, tighter priors or a simpler model. The last run is this error's .trace.",
        trace=trace,
        diagnosis=diagnosis,
    )


def short_warmup(settings: dict[str, Any]) -> dict[str, Any]:
    """Spend a short warm-up on two long windows, for a posterior already near standard normal."""
    n = settings["warmup"]
    if not isinstance(n, int) or n < 100:
        return settings
    phases = {"adapt_init_phase": n // 8, "adapt_metric_window": n // 5, "adapt_step_size": n // 5}
    return {**settings, **phases}


def run(
    program: Program,
    data: Mapping[str, Any],
    rng: np.random.Generator,
    *,
    chains: int,
    draws: int,
    warmup: int,
    **options: Any,
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Run CmdStan once. Return variables and sampler statistics, each (chain, draw, ...)."""
    for name, value in {"chains": chains, "draws": draws, "warmup": warmup}.items():
        whole_number(name, value)
    compiled = executable(program)
    # All chains start at once, so that Interrupt reaches every one of them.
    # Older CmdStans write six figures, too few for the log of a count in the millions.
    options = {"parallel_chains": chains, "show_progress": False, "sig_figs": 8, **options}
    lines = chains * draws // (options.get("thin") or 1)
    with TemporaryDirectory() as folder, cmdstanpy.disable_logging(), _progress(folder, lines):
        try:
            fit = cmdstanpy.CmdStanModel(exe_file=compiled).sample(
                data,
                chains=chains,
                iter_sampling=draws,
                iter_warmup=warmup,
                seed=int(rng.integers(2**31)),
                output_dir=folder,
                **options,
            )
        except RuntimeError as error:
            said = dict.fromkeys(re.findall(r"Exception: (.*)", str(error)))
            reason = " ".join(list(said)[:2]) or "It found no point to start from: give inits=."
            raise ValueError(f"Stan could not run {source(program).name}. {reason}") from error
        shape, sampler = (chains, fit.num_draws_sampling), fit.method_variables()
        # Copies, so that keeping one variable does not keep cmdstanpy's whole table.
        variables = {
            n: v.reshape(*shape, *v.shape[1:]).copy() for n, v in fit.stan_variables().items()
        }
    statistics: dict[str, np.ndarray] = {
        name: sampler[column][-shape[1] :].T.astype(kind)  # without any saved warm-up
        for column, (name, kind) in _ARVIZ_NAMES.items()
        if column in sampler
    }
    statistics.setdefault("diverging", np.zeros(shape, bool))
    return variables, statistics


def _require_numbers(name: str, value: Any) -> None:
    if isinstance(value, tuple | Mapping):  # Stan's tuples
        for part in value.values() if isinstance(value, Mapping) else value:
            _require_numbers(name, part)
    elif np.asarray(value, object if isinstance(value, list) else None).dtype.kind not in "biufc":
        items = np.asarray(value, object).ravel()
        if wrong := [k for k, x in enumerate(items) if isinstance(x, str) or x is None or x is NA]:
            raise ValueError(
                f"Stan takes only numbers, and the data {name!r} has {listing(items[wrong], 3)} at "
                f"position {listing(wrong, 3)}. To number labels, use pd.factorize(labels)[0] + 1."
            )


@contextmanager
def _progress(folder: str, draws: int) -> Iterator[None]:
    """Show how many draws the chains have written."""
    finished, read = Event(), dict[Path, int]()

    def watch() -> None:
        with progress_bar("Sampling", total=draws) as bar:
            while not finished.wait(0.5):
                new = 0
                for path in Path(folder).glob("*.csv"):
                    with path.open("rb") as file:
                        file.seek(read.get(path, 0))
                        text = file.read()
                        read[path] = file.tell()
                    new += text.count(b"\n") - text.count(b"#")
                bar.update(min(new, draws - bar.n))

    watcher = Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def labelled(
    groups: Mapping[str, Any], dims: Mapping[str, list[str]], coords: Mapping[str, Any]
) -> DataTree:
    """Make a trace of arrays. Labels may be any pandas index, tuples included."""
    labels = {
        name: np.fromiter(values, object) if isinstance(next(iter(values), 0), tuple) else
        np.asarray(values)
        for name, values in coords.items()
    }  # fmt: skip
    return from_dict(dict(groups), dims=dict(dims), coords=labels, check_conventions=False)
