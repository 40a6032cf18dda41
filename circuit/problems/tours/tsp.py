"""The travelling salesman, on Hopfield and Tank's permutation matrix of neurons."""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from hoptank.circuit import values
from hoptank.circuit.errors import DesignNote, InputError
from hoptank.circuit.model.model import Model
from hoptank.circuit.problems.labels import checked_labels
from hoptank.circuit.problems.problem import Answer, Problem, stricter
from hoptank.circuit.problems.search import high_in_each_row
from hoptank.circuit.problems.tours.metrics import METRICS
from hoptank.circuit.problems.tours.networks import derived, paper
from hoptank.circuit.values import Array, set_fields

# A network has 2 n^3 couplings, but measuring a tour takes only the table of distances.
MAX_CITIES = 150
MAX_MEASURED = 3000
MISSING_ROAD = "give a missing road a very large distance"
# While under 80% of the runs are valid, `solve` raises the strictness by half.
_ENOUGH_VALID, _STRICTER = 0.8, 1.5


@dataclass(frozen=True, eq=False)
class Tour(Problem):
    """Cities, given by the distance from each to each. A solution lists their labels in order.

    Neuron `city * n + stop` is high when that city is visited at that stop.

    Attributes:
        distances: a square matrix, not necessarily symmetric. Its diagonal is ignored.
        labels: the cities' numbers or names; 1, 2, 3, ... if None.
        preset: "default", or "paper" for the network and parameters of Hopfield and Tank (1985).
        points: where to draw each city, if that is known; east, then north, for places on the globe.
        strictness: a factor on the default penalties. `solve` raises it by itself if runs end invalid.
    """

    distances: Any
    labels: Any = None
    preset: str = "default"
    points: Any = None
    strictness: float = 1.0
    quantity = "tour length"
    options = network_options = ("preset", "strictness")

    def __post_init__(self) -> None:
        super().__post_init__()
        table = values.matrix("distances", self.distances)
        size = city_count(table.shape[0])
        if table.shape != (size, size):
            raise InputError(f"distances has shape {table.shape}; expected a square matrix")
        labels = checked_labels("labels", range(1, size + 1) if self.labels is None else self.labels, size)
        if not all(isinstance(label, str | Integral) for label in labels):
            raise InputError("labels must be names or whole numbers")
        distances = table.toarray()
        np.fill_diagonal(distances, 0)
        if (distances < 0).any():
            warnings.warn(f"negative distances count as gains; {MISSING_ROAD}", DesignNote, stacklevel=2)
        if self.points is not None:
            set_fields(self, points=values.matrix("points", self.points).toarray())
            if len(self.points) != size:
                raise InputError(f"points has {len(self.points)} rows; expected {size}, one a city")
        preset = values.choice("preset", self.preset, ("default", "paper"))
        strictness = values.positive("strictness", self.strictness)
        set_fields(self, distances=distances, labels=labels, preset=preset, strictness=strictness)

    @staticmethod
    def through(
        points: Any,
        labels: Any = None,
        preset: str = "default",
        *,
        metric: str = "straight",
        sense: str | None = None,
        optimum: float | None = None,
        tolerance: float | None = None,
    ) -> Tour:
        """Cities at the given coordinates.

        `metric` is "straight", "globe" for kilometres between (latitude, longitude) in degrees, or one of
        TSPLIB's weight types, such as "euc_2d".
        """
        table = values.matrix("points", points)
        city_count(table.shape[0])
        metric = values.choice("metric", metric, METRICS)
        dimensions, measure = METRICS[metric]
        if table.shape[1] not in dimensions:
            wanted = " or ".join(map(str, dimensions))
            raise InputError(f"points has shape {table.shape}; expected {wanted} coordinates a city")
        places = table.toarray()
        shown = places[:, ::-1] if metric in ("geo", "globe") else places
        return Tour(measure(places), labels, preset, shown, sense=sense, optimum=optimum, tolerance=tolerance)

    def describe(self) -> tuple[str, dict[str, int]]:
        return "tour", {"cities": len(self.labels)}

    def model(self) -> Model:
        if len(self.labels) > MAX_CITIES:
            raise InputError(f"there are {len(self.labels):,} cities; a network holds at most {MAX_CITIES}")
        distances = self.sign * self.distances
        return paper(distances) if self.preset == "paper" else derived(distances, self.strictness)

    def retry(self, answers: Sequence[Answer]) -> Tour | None:
        strictness = stricter(self.strictness, answers, by=_STRICTER, enough=_ENOUGH_VALID)
        return replace(self, strictness=strictness) if strictness and self.preset != "paper" else None

    def decode(self, x: Array) -> Answer:
        stops = high_in_each_row(x.reshape(self.distances.shape))
        if stops is None or len(set(stops)) < len(stops):
            return Answer(valid=False)
        order = [self.labels[city] for city in np.roll(np.argsort(stops), -stops[0])]
        return Answer(True, self.length(order), order)

    def length(self, order: Sequence[Any]) -> float:
        """The length of the round trip through the cities with these labels."""
        index = {label: city for city, label in enumerate(self.labels)}
        if Counter(order) != Counter(self.labels):
            raise InputError(f"the tour does not visit each of the {len(index):,} cities once")
        cities = [index[label] for label in order]
        return float(self.distances[cities, np.roll(cities, -1)].sum())


def city_count(cities: int) -> int:
    return values.whole("the number of cities", cities, 3, MAX_MEASURED)
