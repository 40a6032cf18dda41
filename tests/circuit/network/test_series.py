"""The preferred values, against the tables of the eseries package."""

import eseries
import numpy as np
import pytest

from hoptank.circuit.network.series import TOLERANCES, nearest


@pytest.mark.parametrize("series", TOLERANCES)
def test_a_decade_rounds_to_the_values_of_iec_60063(series):
    table = np.array(eseries.series(eseries.ESeries[series.upper()]))
    rounded = nearest(np.geomspace(1, 9.9999, 5000), series)
    np.testing.assert_array_equal(np.unique(rounded), [*table / table[0], 10])
