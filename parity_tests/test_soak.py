"""A quick slice of `make soak`."""

import pytest

from parity_tests.soak import FAILURES, trial


@pytest.mark.parametrize("first", range(0, 200, 25))
def test_no_false_alarm_and_no_missed_fault(first):
    outcomes = {number: trial(0, number) for number in range(first, first + 25)}
    assert sum("fitted" in found for found in outcomes.values()) >= 15
    assert not {number: found for number, found in outcomes.items() if found.keys() & FAILURES}


@pytest.mark.parametrize("number", [3642, 4956], ids=["last step", "closed tube on its budget"])
def test_a_free_bias_takes_the_same_midpoint(number):
    assert trial(10, number).keys() & {"fitted", *FAILURES} == {"fitted"}


def test_two_sums_that_rounding_makes_one():
    assert trial(11, 1199).keys() & {"fitted", *FAILURES} == {"fitted"}


def test_the_rounding_of_a_long_sum_makes_no_support_vector():
    same = "identical support sets"
    assert trial(22, 105, large=True).keys() & {same, *FAILURES} == {same}
