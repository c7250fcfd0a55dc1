"""Where the places are, and the kernels that turn their distances into correlations.

exp(-d^2) is a valid correlation only for Euclidean distances. Distances that are nearly so are
replaced by those of the nearest arrangement of points, found by classical scaling.
"""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import is_hashable
from scipy.linalg import LinAlgError, cholesky, eigh
from scipy.optimize import least_squares
from scipy.spatial.distance import cdist

from netlab.errors import listing
from netlab.spatial import columns

# Twice each kernel's Matern smoothness, or 0.
KERNELS = {"squared_exponential": 0, "exponential": 1, "matern32": 3, "matern52": 5}
EARTH_RADIUS = 6371.0  # km
DEGREES = (360, 90)  # the largest longitude and latitude
MOST_PLACES = 5000  # Their correlations are a dense matrix.
MOST_MOVE = 0.05  # of the largest distance


def kernel(distance: ArrayLike, rhosq: ArrayLike, name: str = "squared_exponential") -> np.ndarray:
    """Return the correlation at a distance d. With r = sqrt(rhosq) * d, the kernels are:

    "squared_exponential", exp(-r^2); "exponential", exp(-r); "matern32", (1 + s) exp(-s) with
    s = sqrt(3) r; "matern52", (1 + s + s^2 / 3) exp(-s) with s = sqrt(5) r.

    ``name`` chooses the kernel.

    >>> kernel([0, 1, 2], 1.0, "exponential").round(3).tolist()
    [1.0, 0.368, 0.135]
    """
    columns.require_choice("kernel", name, list(KERNELS))
    order = KERNELS[name]
    distance = np.asarray(distance)
    precision = np.float32 if distance.dtype == np.float32 else float
    s = np.sqrt(max(order, 1) * np.asarray(rhosq)).astype(precision) * distance
    # The cap keeps subnormal numbers, which are very slow, out of later products.
    decay = np.exp(-np.minimum(s if order else s**2, 40))
    return decay if order < 3 else decay * (1 + s if order == 3 else 1 + s + s**2 / 3)


def embed(distances: pd.DataFrame) -> pd.DataFrame:
    """Return the Euclidean distances that classical scaling finds for these.

    >>> d = pd.DataFrame([[0, 1, 2.2], [1, 0, 1], [2.2, 1, 0]])  # no triangle has these sides
    >>> embed(d).round(2).loc[0].tolist()
    [0.0, 1.1, 2.2]
    """
    points = _classical_scaling(_square(distances, distances.index))
    return pd.DataFrame(cdist(points, points), index=distances.index, columns=distances.index)


@dataclass(frozen=True, eq=False)
class Places:
    """The places of a Gaussian process: points, or distances that no points have.

    ``axes`` names the coordinates' columns. Without them, ``key`` is the column of labels in the
    distance matrix, or None for the table's index.
    """

    labels: pd.Index
    points: np.ndarray | None
    kernel: str
    axes: Sequence[Hashable] = ()
    on_globe: bool = False
    key: Hashable | None = None
    given: np.ndarray | None = None
    moved: float = 0.0
    crs: Any = None  # of a GeoDataFrame's geometry
    name = "gp"

    @classmethod
    def at(
        cls, table: pd.DataFrame, axes: Sequence[Hashable], on_globe: bool, kernel_name: str
    ) -> "Places":
        """Read coordinates, or longitude and latitude. A place has its first row's label."""
        if not on_globe and any(re.fullmatch("lat|.*latitude", str(n), re.I) for n in axes):
            raise ValueError(
                "Degrees are not planar coordinates. Name those columns with latitude= and "
                "longitude=."
            )
        points = _points(table, axes, on_globe)
        first = ~pd.DataFrame(points).duplicated().to_numpy()
        return cls(table.index[first], points[first], kernel_name, axes, on_globe)

    @classmethod
    def apart(
        cls, table: pd.DataFrame, key: Hashable | None, distances: Any, kernel_name: str
    ) -> "Places":
        """Read a distance matrix, and embed it if the kernel is not valid on it as given."""
        labels = columns.labels(table, key).unique()
        require_few(len(labels))
        given = _square(distances, labels)
        if not given.any():
            raise ValueError("Every distance is 0. Check the distances.")
        points = _classical_scaling(given)
        moves = abs(cdist(points, points) - given)
        if moves.max() <= 1e-6 * given.max():
            return cls(labels, points, kernel_name, key=key)
        if _valid(given, kernel_name):
            return cls(labels, None, kernel_name, key=key, given=given)
        if moves.max() > MOST_MOVE * given.max():
            pair = labels[list(np.unravel_index(moves.argmax(), moves.shape))]
            raise ValueError(
                f"The {kernel_name} kernel is not a valid covariance on these distances, and "
                f"making them Euclidean would move the one between {listing(pair)} by "
                f"{moves.max():.3g}, over {MOST_MOVE:.0%} of the largest. Look for a mistyped "
                "distance, or give coordinates."
                + " The exponential kernel is valid on more distances."
                * (KERNELS[kernel_name] != 1)
            )
        return cls(labels, points, kernel_name, key=key, moved=float(moves.max()))

    @property
    def remarks(self) -> list[str]:
        """What a fit should tell its reader about the distances."""
        moved = (
            "The kernel is not valid on the distances as given, so they were made Euclidean. "
            f"The largest move was {self.moved:.2g}."
        )
        globe = "Distances are straight lines through the Earth, in km."
        return [moved] * bool(self.moved) + [globe] * self.on_globe

    @property
    def distance(self) -> np.ndarray:
        """All the distances, as the model uses them."""
        return self.between(*[np.arange(len(self.labels))] * 2)

    def between(self, some: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the distances between two lists of places, by their numbers."""
        if self.given is None and self.points is not None:
            return cdist(self.points[some], self.points[others])
        distance = np.asarray(self.given)[np.ix_(some, others)]
        if np.isnan(distance).any():
            raise ValueError(
                "Joint draws need the new places' distances from each other. Give distances= a "
                "column for each new place too."
            )
        return distance

    def covariance(self, between: np.ndarray, reach: float) -> np.ndarray:
        """Turn distances into correlations, at the range ``reach``."""
        return kernel(between, reach**-2.0, self.kernel)

    def variance(self, some: np.ndarray) -> np.ndarray:
        """Return the diagonal of `covariance`."""
        return np.ones(len(some))

    def locate(self, table: pd.DataFrame, distances: Any = None) -> tuple["Places", np.ndarray]:
        """Return these places followed by the table's new ones, and the number of each row's."""
        old = len(self.labels)
        if self.axes and self.points is not None:
            if distances is not None:
                raise ValueError("This fit used coordinates. Give those, and no distances=.")
            if self.crs:
                shapes = columns.column(table, self.axes[0]).array
                if not getattr(shapes, "crs", None):
                    raise ValueError("The new places have no CRS. Give them one with set_crs().")
                table = pd.DataFrame({self.axes[0]: shapes.to_crs(self.crs)}, table.index)
            both = np.vstack([self.points, _points(table, self.axes, self.on_globe)])
            number = pd.MultiIndex.from_arrays(both.T).factorize()[0]
            first = np.unique(number, return_index=True)[1]
            labels = self.labels.append(table.index[first[old:] - old])
            return replace(self, labels=labels, points=both[first]), number[old:]
        wanted = columns.labels(table, self.key)
        number = self.labels.get_indexer(wanted)
        if distances is not None:  # A new table's index may reuse labels, for other places.
            listed = wanted.map(str).isin(map(str, getattr(distances, "index", [])))
            rows = np.flatnonzero(listed & (number >= 0))
            own = _aligned(distances, wanted[rows], self.labels)[np.arange(len(rows)), number[rows]]
            number[rows[own > 0]] = -1
        new = wanted[number < 0].unique()
        number[number < 0] = old + new.get_indexer(wanted[number < 0])
        return self._joined(new, distances) if len(new) else self, number

    def _joined(self, new: pd.Index, distances: Any) -> "Places":
        """Add places, given their distances from these and perhaps from each other."""
        across, labels = _aligned(distances, new, self.labels), self.labels.append(new)
        if self.points is not None:
            # A new place may lie off the span of the old ones, so it gets one more dimension.
            points = np.column_stack([self.points, np.zeros(len(self.points))])
            placed = np.array([_position(points, row) for row in across])
            moves = abs(cdist(placed, points) - across).max(axis=1)
            if (wrong := moves > MOST_MOVE * cdist(points, points).max()).any():
                raise ValueError(
                    f"No point lies at the given distances for {listing(new[wrong])}. "
                    "Check them, and their unit."
                )
            return replace(self, labels=labels, points=np.vstack([points, placed]))
        among = np.full((len(new), len(new)), np.nan)
        if set(map(str, new)) <= set(map(str, distances.columns)):
            among = _square(distances, new)
        given = np.block([[np.asarray(self.given), across.T], [across, among]])
        return replace(self, labels=labels, given=given)


def locate(
    table: pd.DataFrame,
    distances: pd.DataFrame | None,
    coordinates: Sequence[Hashable] | None,
    latitude: Hashable | None,
    longitude: Hashable | None,
    kernel_name: str,
    key: Hashable | None = None,
) -> Places:
    """Read where the places are, from whichever of the three descriptions was given."""
    columns.require_choice("kernel", kernel_name, list(KERNELS))
    given = [value is not None for value in (distances, coordinates, latitude, longitude)]
    if given == [True, False, False, False]:
        return Places.apart(table, key, distances, kernel_name)
    if given == [False, False, True, True]:
        return Places.at(table, [longitude, latitude], True, kernel_name)
    axes = [coordinates] if isinstance(coordinates, str) else coordinates
    axes = [] if axes is None else list(axes)
    if given != [False, True, False, False] or not axes or not all(map(is_hashable, axes)):
        raise ValueError(
            "Say where the places are in one way: distances=; the columns of planar coordinates; "
            "or both latitude= and longitude=."
        )
    first = columns.column(table, axes[0])
    crs = getattr(first.array, "crs", None)
    places = Places.at(table, axes, bool(crs and crs.is_geographic), kernel_name)
    assert places.points is not None
    if first.dtype.name == "geometry" and not crs and np.all(abs(places.points) <= DEGREES):
        raise ValueError(
            "The geometry has no CRS, and its numbers could be degrees. If they are, use "
            "table.set_crs(4326). If they are planar, put them in two columns and write gp(x, y)."
        )
    return replace(places, crs=crs)


def require_few(places: int) -> None:
    """Refuse more places than can be fitted."""
    if places > MOST_PLACES:
        raise ValueError(
            f"There are {places:,} places, and the limit is {MOST_PLACES:,}. "
            "Add up neighbouring places, or fit regions apart."
        )


def _position(points: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """Find the point whose distances from these points are nearest to those given."""
    unit = distance.max()
    start = points[distance.argmin()] / unit
    start[-1] = distance.min() / unit
    found = least_squares(lambda x: cdist([x], points / unit)[0] - distance / unit, start)
    return found.x * unit


def _points(table: pd.DataFrame, axes: Sequence[Hashable], on_globe: bool) -> np.ndarray:
    shapes = columns.column(table, axes[0])
    if shapes.dtype.name == "geometry":
        blank = shapes.isna().to_numpy() | shapes.array.is_empty
        columns.refuse(table, axes[0], blank, "Every row needs a geometry.")
        values, axes = np.array([shape.centroid.coords[0][:2] for shape in shapes]), [axes[0]] * 2
        columns.refuse(table, axes[0], ~np.isfinite(values).all(axis=1), "Did to_crs() fail?")
    else:
        values = np.column_stack([columns.numbers(table, name) for name in axes])
    if not on_globe:
        return values
    rule = "It must be in degrees, from -{0} to {0}. Are latitude and longitude swapped?"
    for name, degrees, most in zip(axes, values.T, DEGREES, strict=True):
        columns.refuse(table, name, abs(degrees) > most, rule.format(most))
    # Straight lines through the Earth are Euclidean, and know nothing of the date line.
    east, north = np.radians(values.T)
    unit = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
    return EARTH_RADIUS * np.column_stack(unit)


def _aligned(distances: pd.DataFrame | None, rows: pd.Index, across: pd.Index) -> np.ndarray:
    """Pick distances by label. Labels match as text, because a CSV file's header is text."""
    if not isinstance(distances, pd.DataFrame):
        raise ValueError(
            "distances= must be a DataFrame with the places' labels on its rows and columns: "
            "pd.DataFrame(matrix, index=table.index, columns=table.index)."
        )
    picks = []
    for side, has, wanted in [
        ("row", distances.index, rows),
        ("column", distances.columns, across),
    ]:
        names = pd.Index([str(label) for label in has])
        if names.has_duplicates:
            raise ValueError(f"The distances repeat the {side} {listing(has[names.duplicated()])}.")
        picks.append(names.get_indexer([str(label) for label in wanted]))
        if (picks[-1] < 0).any():
            unused = has.delete(picks[-1][picks[-1] >= 0])
            raise ValueError(
                f"The distances have no {side} for {listing(wanted[picks[-1] < 0])}, from the "
                f"table's index. Their unmatched {side}s are: {listing(unused) or 'none'}. "
                "Correct the labels, or use table.set_index(...)."
            )
    chosen = distances.iloc[picks[0], picks[1]]
    if not all(map(pd.api.types.is_numeric_dtype, chosen.dtypes)):
        chosen = chosen.apply(pd.to_numeric, errors="coerce")
    values = chosen.to_numpy(float, na_value=np.nan)
    wrong = ~np.isfinite(values) | (values < 0)
    _refuse_pair(wrong, rows, across, "is missing, negative or not a number")
    return values


def _square(distances: pd.DataFrame, labels: pd.Index) -> np.ndarray:
    d = _aligned(distances, labels, labels)
    slack = 1e-6 * d.max()
    _refuse_pair(np.diag(np.diag(d) > slack), labels, labels, "must be 0")
    _refuse_pair(abs(d - d.T) > slack, labels, labels, "differs from the distance back")
    return (d + d.T) / 2 * (1 - np.eye(len(d)))


def _refuse_pair(wrong: np.ndarray, rows: pd.Index, across: pd.Index, fault: str) -> None:
    if wrong.any():
        i, j = np.unravel_index(wrong.argmax(), wrong.shape)
        ends = f"{listing([rows[i]])} to {listing([across[j]])}"
        raise ValueError(f"The distance from {ends} {fault}. Correct the distance matrix.")


def _classical_scaling(distance: np.ndarray) -> np.ndarray:
    """Return points from every positive eigenvalue of the doubly centred squared distances."""
    gram = -0.5 * distance**2
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    values, vectors = eigh(gram, overwrite_a=True)
    keep = values >= 1e-12 * values[-1]
    return vectors[:, keep] * np.sqrt(values[keep])


def _valid(distance: np.ndarray, name: str) -> bool:
    """Whether the kernel is positive semidefinite at every rate of decay, from slow to fast."""
    try:
        for rho in np.geomspace(0.01 / distance.max(), 10 / distance[distance > 0].min(), 25):
            cholesky(kernel(distance, rho**2, name) + 1e-10 * np.eye(len(distance)))
    except LinAlgError:
        return False
    return True
