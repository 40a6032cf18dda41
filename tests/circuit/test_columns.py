"""Text tables keep every cell as it is written."""

from hoptank.circuit.printing import aligned


def test_numbers_and_leading_spaces_are_left_alone():
    assert aligned([["1e-3", " 5.0%"], ["0.50", "10.0%"]]) == ["  1e-3   5.0%", "  0.50  10.0%"]


def test_a_column_has_a_least_width_and_a_side():
    assert aligned([["7", "a"], ["1,200", "b"]], widths=[6], sides=["right"]) == [
        "       7  a",
        "   1,200  b",
    ]


def test_a_message_of_several_lines_is_not_indented():
    assert aligned([["law", "ngspice said:\nno"]]) == ["  law  ngspice said:", "no"]
