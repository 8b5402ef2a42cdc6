import numpy as np
import pytest

from tasksim import CellTable


def test_readings_of_a_small_table():
    table = CellTable([[0.3, 0.1], [0.2, 0.2 + 1e-12], [0, 0], [0, 0.2]], ["a", "b"], 1e-9)
    assert table.ts == pytest.approx(0.7)
    assert table.ats == pytest.approx(0.5)
    assert table.argmax == [("a",), ("a", "b"), (), ("b",)]
    assert table.winner.tolist() == [0, 0, -1, 1]
    assert table.tied.tolist() == [False, True, False, False]
    assert table.masses(0).to_dict() == {"a": 0.3, "b": 0.1}
    assert table.to_frame()["leads"].tolist() == [True, False, True, True, True]


def test_a_large_table_stays_sparse():
    cells = np.arange(1_000_000)
    table = CellTable.tally(cells, cells % 1000, np.arange(1000))
    assert table.mass.nnz == len(cells)
    assert table.ats == pytest.approx(1)
