"""The prediction for a row does not depend on the other rows of its batch."""

import pytest

import bayesdesk as bd


def test_column_of_unseen_categories_is_missing():
    predictions = bd.predict(bd.example("asia"), {"xray": ["odd", "odder"], "smoke": ["yes", "no"]}, "lung")
    assert predictions.probabilities[:, 0] == pytest.approx([0.1, 0.01])


@pytest.mark.parametrize("other_cells", [[], ["yes"], ["odd"]])
@pytest.mark.parametrize("cell", ["1", "Y"])
def test_another_coding_is_rejected_in_any_batch(cell, other_cells):
    with pytest.raises(bd.DataError, match=f"'{cell}' matches no state. Expected one of the states"):
        bd.predict(bd.example("asia"), {"xray": [cell, *other_cells]}, "lung")
