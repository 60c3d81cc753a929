"""The summary of a common term."""

import numpy as np

from bucketsearch.index.summary import Summary, skip_ranges

# Three rows, of which the second has most entries.
ROW_OF_ENTRY = np.array([0] + [1] * 2_047 + [2])
ENTRIES = np.array([0, 5, 1_024, 2_048])
COUNTS = np.array([254, 255, 100, 255], np.uint8)


def test_a_summary_keeps_frequencies_past_one_byte():
    data = Summary.of(ENTRIES, COUNTS, ROW_OF_ENTRY).pack()
    summary = Summary.unpack(data, entries=2_049, rows=3)
    assert summary.frequencies.tolist() == [254, 355, 255]
    assert summary.postings_before.tolist() == [0, 2, 3, 4]
    assert summary.positions_before.tolist() == [0, 509, 609, 864]


def test_the_stored_bytes_of_a_summary():
    """A change here needs a new analysis version, so that the rebuild replaces the old."""
    skip_list = np.array([0, 2, 3, 4, 0, 509, 609, 864], "<u4").tobytes()
    exceptions = np.array([355, 255], "<u4").tobytes()
    assert Summary.of(ENTRIES, COUNTS, ROW_OF_ENTRY).pack() == skip_list + bytes([254, 255, 255]) + exceptions


def test_wanted_steps_that_touch_are_one_range():
    assert skip_ranges(np.array([3, 1_024, 4_096]), entries=4_097).tolist() == [0, 2, 4, 5]
