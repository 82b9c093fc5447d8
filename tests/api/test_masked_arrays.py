import numpy as np
import pytest

import mcstudio
from mcstudio.api import Data, DataTable, InputError, Matrix, Parameters, SquareMatrix, Vector
from mcstudio.formula import Distribution, DistributionField

COLUMN = np.ma.masked_equal([1, -999, 2, 6, 4], -999)
BOTH = np.ma.column_stack([COLUMN, [3.0, 5, 1, 2, 8]])


class Fields(Parameters):
    data: Data | None = None
    matrix: SquareMatrix | None = None
    vector: Vector | None = None
    population: DistributionField | None = None


@pytest.mark.parametrize(
    "data",
    [
        COLUMN,
        COLUMN.astype(object),
        COLUMN.astype(str),
        list(COLUMN),
        BOTH,
        list(BOTH),
        {"x": COLUMN},
        {"values": BOTH, "labels": ["x", "y"]},
        Matrix(BOTH),
        DataTable(("x",), (COLUMN.astype(float),)),
        np.genfromtxt(
            ["x,y", "1,a", ",b", "2,c", "6,d", "4,e"], None, delimiter=",", names=True, usemask=True
        ),
    ],
)
def test_masked_cells_are_gaps(data):
    column = Fields.parse({"data": data}).data.columns[0]
    assert type(column) is np.ndarray
    np.testing.assert_array_equal(column, [1, np.nan, 2, 6, 4])


@pytest.mark.parametrize(
    "values",
    [{"matrix": BOTH[:2]}, {"matrix": list(BOTH[:2])}, {"matrix": Matrix(BOTH[:2])}, {"vector": COLUMN}],
)
def test_a_matrix_refuses_a_masked_cell(values):
    with pytest.raises(InputError) as caught:
        Fields.parse(values)
    assert caught.value.cell == (1, 0)


def test_a_distribution_draws_no_masked_value():
    for population in (Distribution.of_data(COLUMN), Fields.parse({"population": COLUMN}).population):
        assert population.arguments["values"].tolist() == [1, 2, 6, 4]


@pytest.mark.parametrize(
    ("estimator", "parameters"),
    [
        ("statistic", lambda cells: {"data": cells[:, 0]}),
        ("pca", lambda cells: {"data": cells}),
        ("model", lambda cells: {"formulas": "Y = X", "inputs": {"X": cells[:, 0]}}),
    ],
)
def test_a_run_equals_one_without_the_masked_row(estimator, parameters):
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": 200}}
    masked, plain = (
        mcstudio.run({**study, "parameters": parameters(cells)}).to_json()["estimates"]
        for cells in (BOTH, np.delete(BOTH.data, 1, axis=0))
    )
    assert masked == plain
