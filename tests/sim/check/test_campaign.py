"""A seeded slice of the campaign of random circuits."""

import pytest
from campaign import AMPLIFIERS, faulty_outcome, right_outcome

pytestmark = pytest.mark.usefixtures("short_law")
# Hot searches, and cold networks at the rails: the kinds that come nearest to the limits.
NEAR_THE_LIMITS = (139, 148, 570, 691, 779)


@pytest.mark.parametrize("seed", [*range(30), *NEAR_THE_LIMITS])
def test_a_random_circuit_passes(seed):
    word, detail, error = right_outcome("retyped" if seed % 2 else "written", seed)
    assert word == "passed", detail
    assert error < 1e-3


@pytest.mark.parametrize("seed", range(30))
def test_a_random_imperfect_board_passes(seed):
    word, detail, _ = right_outcome("boards", seed)
    assert word == "passed", detail


@pytest.mark.parametrize("seed", range(36))
def test_a_fault_in_a_random_part_is_caught_and_named(seed):
    _, caught, named = faulty_outcome(seed, AMPLIFIERS[seed % 3], late=seed % 4 == 3)
    assert caught
    assert named


def test_a_faint_leak_that_goes_wrong_in_the_last_three_states_is_named():
    assert faulty_outcome(7019, "bjt", late=True) == ("leak", True, True)
