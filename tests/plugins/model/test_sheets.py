"""Sheets as estimators and laboratories keep them: each gives the right total, or a question."""

import math

import pytest
import xlsxwriter
from odf import opendocument, table
from odf import text as odf_text

import mcstudio
from mcstudio.core.errors import InputError
from mcstudio.toolkit.input_table import UnsettledError, read_inputs

RANGE = "Min,Most likely,Max"
MARKED_UP = f"Item,{RANGE}\nA,100,200,300\nB,700,800,900\nContingency,5%,10%,15%\n"


def run(inputs, formulas="total = sum(inputs)"):
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 20_000}}
    return mcstudio.run(study | {"parameters": {"formulas": formulas, "inputs": inputs}})


def assert_mean(result, value, unit=None):
    mean = result.estimates["total.mean"]
    assert abs(mean.value - value) <= 2.5 * (mean.high - mean.value) + 1e-9
    assert (mean.unit or None) == unit


@pytest.mark.parametrize(
    ("text", "total", "unit"),
    [
        (f"Risk,Prob. of occurrence,{RANGE}\nA,10%,1000,2000,3000\nB,50%,100,200,300", 300, None),
        (
            "Item,Quantity,Unit,Low rate,Likely rate,High rate\nA,100,m3,90,100,110\nB,-5,t,10,20,30",
            9900,
            None,
        ),
        (f"Item,Qty,Unit,Rate,{RANGE}\nA,5,week,£20,£90,£100,£110\nB,2,day,£5,9,10,11", 110, "£"),
        (f"Item,Qty,{RANGE},Total\nA,5,9,10,11,50\nB,2,1,2,3,4\nTotal,,,,,54", 54, None),
        ("Item,Qty,Unit cost,Low,High\nA,10,100,-10%,+40%\nB,1,(100),-10%,+40%", 945, None),
        ("Item,Qty,Rate,Amount\nA,10,100,1000\nB,3,5,15", 1015, None),
        ("Item,Best case (£'000),Expected (£'000),Worst case (£'000)\nA,1,2,9\nA,1,2,3", 5, "k£"),
        (f"Item,{RANGE}\nA,$ -,$900k,$1.8M\nB,$ (300),$ (200),$ (100)", 899_800, "$"),
        (f"WBS,Item,{RANGE}\n1,P,4,7,10\n1.1,Q,3,5,7\n1.1.1,A,3,5,7\n1.2,B,1,2,3\n2,C,9,10,11", 17, None),
        ("Item,Cost\nA,CHF 300\nB,1.5k CHF\nTotal,CHF 1800", 1800, "CHF"),
        ("Item,Cost\nA,300\nB,100\nC,200\nD,50\nE,70", 720, None),
        (MARKED_UP + "Fee,10,20,30\nVAT,20%,20%,20%", 1344, None),
    ],
)
def test_totals(text, total, unit):
    assert_mean(run(text, read_inputs(text).formula), total, unit)


@pytest.mark.parametrize(
    ("text", "uncertainty"),
    [
        ("Symbol,Value,Standard uncertainty,Sensitivity coefficient\na,10,0.03,1\nb,0,4,-0.01", 0.05),
        ("Symbol,Value,Unit,Standard uncertainty,ci\na,10,mm,0.03,1\nb,0,K,4,0.01", 0.05),
        ("Symbol,Value (mm),Standard uncertainty (µm)\na,100,30\nb,5,40", 0.05),
        ("Source,Value,Distribution,Divisor\na,3,Rectangular,√3\nb,6,Triangular,√6", 3),
        ("Source,Value (±),Distribution,Divisor,ci,ui\na,6,Normal,2,1,3\nb,80,Normal,2,0.1,4", 5),
        ("Source,Uncertainty (%),Divisor\na,0.6,2\nb,0.4,1", 0.5),
    ],
)
def test_budgets(text, uncertainty):
    for formula in {read_inputs(text).formula, "total = sum(inputs)"}:
        result = run(text, formula)
        assert math.isclose(result.estimates["total.sd"].value, uncertainty, rel_tol=0.025)  # 5 errors
        assert "validation" in result.tables


@pytest.mark.parametrize(
    ("text", "totals"),
    [
        ("Item,Min,Most likley,Max\nA,0,0,6", [1, 3]),
        (f"Item,Qty,Unit,{RANGE}\nA,5,week,9,10,11\nB,2,day,1,2,3", [54, 12]),
        (f"Item,{RANGE}\nP,10,12,14\nA,1,2,3\nB,9,10,11\nC,4,5,6", [17, 29]),
        ("Item,Cost\nP,30\nA,10\nB,20\nQ,7\nC,3\nD,4", [37, 74]),
        ("Item,Cost\nA,100\nB,300\nFee,10%\nTender price,440", [440, 880]),
        ("WBS,Item,Cost\n1.0,P,31\n1.1,A,10\n1.2,B,20", [30, 61]),
    ],
)
def test_each_choice_settles_its_question(text, totals):
    with pytest.raises(UnsettledError) as raised:
        read_inputs(text)
    for choice, total in zip(raised.value.choices, totals, strict=True):
        formula = read_inputs(text, **choice.options).formula
        assert_mean(run({"text": text, **choice.options}, formula), total)


@pytest.mark.parametrize(
    ("inputs", "formulas", "cause"),
    [
        (MARKED_UP, "total = sum(inputs)", "Contingency is a percentage"),
        (MARKED_UP, "base = sum(A : B); total = base + Contingency", "percentage cannot be added"),
        ({"A": "1", "B": "2"}, "total = sum(inputs) + 10%", "percentage cannot be added"),
        ({"Qty": "1", "Rate": "2", "B": "3"}, "conc = Qty*Rate; total = sum(inputs)", "should include Qty"),
        ("Item,Cost\nA,$10\nB,€20", "total = sum(inputs)", "€"),
        ("Item,Min,Max\nA,$10,€20", "total = A", "one currency"),
        ("Source,U,k,ui,ci\na,2,2,1,1\nb,,,1,0.5", "total = a + b", "may not include"),
        ("Symbol,Unit,u,ci\na,µm,1,1\nb,mm,0.002,1000", "total = a + b", "convert its unit"),
    ],
)
def test_what_would_be_wrong_is_refused(inputs, formulas, cause):
    with pytest.raises(InputError, match=cause):
        run(inputs, formulas)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_a_workbook_keeps_its_percentages_and_currency(tmp_path, suffix):
    path, rows = tmp_path / f"book.{suffix}", [("Item", "Cost"), ("A", 1000.125), ("Fee", 0.07)]
    if suffix == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, (row, shown) in enumerate(zip(rows, ("", "[$£-809]#,##0", "0.0%"), strict=True)):
                sheet.write_row(at + 2, 1, row, book.add_format({"num_format": shown}))
    else:
        book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Costs")
        kinds = {}, {"valuetype": "currency", "currency": "GBP"}, {"valuetype": "percentage"}
        for row, kind in zip(rows, kinds, strict=True):
            sheet.addElement(line := table.TableRow())
            for value in row:
                shown = {"valuetype": "string"} if isinstance(value, str) else {"value": value, **kind}
                line.addElement(cell := table.TableCell(**shown))
                cell.addElement(odf_text.P(text=str(value)))
        book.spreadsheet.addElement(sheet)
        book.save(str(path))
    assert_mean(run(str(path), read_inputs(path).formula), 1000.125 * 1.07, "£")
