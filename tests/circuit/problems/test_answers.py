"""A seeded slice of the campaign of answers."""

import pytest
from answers import FALSE_ALARM, STEP_LIMIT, between_engines, between_steps, small_case


@pytest.mark.parametrize("kind", ["SAT", "Max-Cut"])
def test_the_reference_ends_where_ngspice_does(kind):
    valid, optimal = between_engines(small_case(kind, seed=1, seconds=0.05), runs=100)
    assert 0.2 < optimal[0] < 0.8
    assert min(valid[2], optimal[2]) > FALSE_ALARM


@pytest.mark.parametrize(
    "kind", ["tour", "Max-Cut", "QUBO", "BoxQP", "colouring", "assignment", "SAT", "set cover", "knapsack"]
)
def test_a_quarter_of_the_step_moves_no_share(kind):
    valid, optimal = between_steps(small_case(kind, seed=1, seconds=0.25), runs=512)
    assert 0.2 < optimal[0] < 0.8
    assert all(abs(move) <= STEP_LIMIT + 2 * error for _, move, error in (valid, optimal))
