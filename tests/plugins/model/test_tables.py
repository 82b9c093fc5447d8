import pytest
import xlsxwriter

import mcstudio
from mcstudio.cli.main import main
from mcstudio.core.errors import InputError
from mcstudio.formula import FormulasWithUnits, written_name
from mcstudio.toolkit.input_table import read_inputs

CLEAN = "Item,Min,Most likely,Max\nSite preparation,1000,2000,9000\nFit-out,3000,4000,5000\n"
ITEMS = {
    "Site preparation": "pert(low=1000, mode=2000, high=9000)",
    "Fit-out": "pert(low=3000, mode=4000, high=5000)",
}


def run(formulas, inputs):
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 20_000}}
    return mcstudio.run(study | {"parameters": {"formulas": formulas, "inputs": inputs}})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Bridge, stage 2\n\n" + CLEAN + ",,,\nTotal,4000,6000,14000\nPrices of May\n",
        CLEAN + ",4000,6000,14000\n",
        CLEAN + "Total with VAT,4000,6000,14000\n",
        "No\tPESSIMISTIC\tTask\tOptimistic\tlikely cost\n1\t$9,000\tSite  preparation\t$1,000\t$2,000\n"
        "2\t$5,000\tFit-out\t$3,000\t$4,000",
        "Name;Low (€);Mode (€);High (€)\nSite preparation;1.000,00 €;2.000;9 000\nFit-out;3000;4000;5000,0",
        "\n".join(map("\t".join, [("Name", "Distribution"), *ITEMS.items()])),
    ],
)
def test_untidy_tables_read_as_the_clean_one(text):
    unit = next((sign for sign in "$€" if sign in text), None)
    assert read_inputs(text) == {
        name: {"distribution": each, "unit": unit} if unit else each for name, each in ITEMS.items()
    }


@pytest.mark.parametrize(
    ("headings", "row", "expected"),
    [
        ("Value,u", "5,2%", "normal(mean=5, sd=0.1)"),
        ("Value,U,k", "5,0.2,2", "normal(mean=5, U=0.2, k=2)"),
        ("value,u,K", "5,0.2,2", "normal(mean=5, U=0.2, k=2)"),
        ("Estimate,U (k=2)", "5,0.2", "normal(mean=5, U=0.2, k=2)"),
        ("Value,Half-width,Distribution", "5,1,U-shaped", "arcsine(center=5, half_width=1)"),
        ("Value,Std. dev,Distribution", "5,1,Rectangular", "uniform(center=5, half_width=1*sqrt(3))"),
        ("Mean,SD,dof", "5,1,8", {"distribution": "normal(mean=5, sd=1)", "df": 8}),
        ("Mean,SD,dof", "5,1,∞", "normal(mean=5, sd=1)"),
        ("P90,P10,Distribution", "80,20,Log-normal", "lognormal(p10=20, p90=80)"),
        ("Low (P10),Base,High (P90)", "8,10,14", "pert(mode=10, p10=8, p90=14)"),
        ("Probability (%),Impact", "30,500", "risk(p=0.3, impact=500)"),
        ("Min,Max,Likelihood", "1,2,0.1", "risk(p=0.1, impact=uniform(low=1, high=2))"),
        ("Distribution,Unit", '"pert(1, 2, 3)",m', {"distribution": "pert(1, 2, 3)", "unit": "m"}),
    ],
)
def test_the_ways_to_state_a_row(headings, row, expected):
    assert read_inputs(f"Quantity,{headings}\nx,{row}") == {"x": expected}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Roof,5,4,6", r"Row 4 \(Roof\).*between"),
        ("Roof,5,TBD,6", r"Row 4 \(Roof\).*'TBD', under 'Most likely'"),
        ("Roof,5,6,", r"Row 4 \(Roof\).*'high'"),
        ("Roof,10%,600,20%", "percentage beside amounts"),
        ("Roof,1,000,2,000,3,000", "Row 4 has more cells"),
        ("Total with VAT,4800,7200,16800", "looks like a total"),
    ],
)
def test_a_bad_row_is_named(row, cause):
    with pytest.raises(InputError, match=cause):
        read_inputs(CLEAN + row)


def test_notes_say_what_was_assumed_and_left_out():
    table = read_inputs(
        "Item,Min,Mode,Max,Owner\nA,5,6,7,Bo\nTotal station,1,2,3,\nSum,6,8,10", three_point="Triangular"
    )
    assert list(table) == ["A", "Total station"]
    for words in ("triangular distribution was taken for every row", "not used: Owner", "totals: row 4"):
        assert words in " ".join(table.notes)


def test_a_saved_study_reruns_without_its_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "items.xlsx", {"strings_to_numbers": True}) as book:
        sheet = book.add_worksheet()
        for at, line in enumerate(CLEAN.splitlines()):
            sheet.write_row(at + 2, 1, line.split(","))
    study = tmp_path / "cost.toml"
    study.write_text(
        'estimator = "model"\nseed = 1\n[parameters]\nformulas = "total = sum(inputs)"\ninputs = "items.xlsx"'
    )
    assert main(["run", str(study), "--out", str(tmp_path / "out")]) == 0
    first = mcstudio.run(study)
    mean = first.estimates["total.mean"]
    assert abs(mean.value - 7000) < 2.5 * (mean.high - mean.value)
    assert any("PERT" in note for note in first.notes)
    (tmp_path / "items.xlsx").unlink()
    assert mcstudio.run(tmp_path / "out" / "study.toml").estimates["total.mean"].value == mean.value


NAMED = {"Site works": 1, "M&E": 20, "2nd fix (east)": 300, "Health and safety": 4000, "markup": 0.5}


@pytest.mark.parametrize(
    ("formulas", "value"),
    [
        ("y = Site works + M&E*markup + '2nd fix (east)'", 311),
        ("y = sum(inputs) * (1 + markup)", 4321 * 1.5),
        ("base cost = sum(inputs)\ny = base cost * (1 + markup)\nfirst = Site works + M&E", 4321 * 1.5),
        ('y = sum(M&E : "Health and safety")', 4320),
    ],
)
def test_names_and_sums(formulas, value):
    result = run(formulas, NAMED)
    assert result.estimates["y.mean"].value == value
    if "inputs" in formulas:
        assert any("4 of the 5" in note and "result: markup." in note for note in result.notes)
        assert not any("No formula uses" in note for note in result.notes)


@pytest.mark.parametrize("name", [*NAMED, "Phase 2", "log cabin", '6" pipe', "1.2", "Owner's costs"])
def test_any_name_can_be_written(name):
    assert FormulasWithUnits.parse(f"y = 2*{written_name(name)} + 1").variables == (name,)


@pytest.mark.parametrize(
    ("formulas", "cause"),
    [
        ("total = sum(inputs); share = M&E / total", "should include M&E"),
        ("total = sum(inputs) + 0.1*M&E", "should include M&E"),
        ("y = Health and safety", 'in quotes: "Health and safety"'),
        ("y = sum(M&E : Roof)", "'Roof' is not an input"),
    ],
)
def test_what_is_unclear_is_refused(formulas, cause):
    with pytest.raises(InputError, match=cause):
        run(formulas, NAMED)


def test_an_item_that_another_depends_on_is_not_dropped():
    with pytest.raises(InputError, match="should include Piling"):
        run("y = sum(inputs)", {"Piling": "pert(1, 2, 4)", "Fee": "uniform(0, Piling/10)"})


@pytest.mark.parametrize("impact", ["1e9", "uniform(0.5e9, 1.5e9)"])
def test_a_risk_that_no_trial_met_is_in_the_interval(impact):
    mean = run("y = sum(inputs)", {"A": "normal(100, 10)", "R": f"risk(1e-6, {impact})"}).estimates["y.mean"]
    assert mean.value < 101 < 1100 < mean.high < 5000


def test_the_fit_command(tmp_path, capsys):
    (tmp_path / "faults.csv").write_text("day,faults\n" + "".join(f"{at},{at % 2}\n" for at in range(40)))
    assert main(["fit", str(tmp_path / "faults.csv"), "--column", "faults"]) == 0
    assert "bernoulli(p=0.5)" in capsys.readouterr().out


def test_an_input_called_e_is_not_taken_for_the_constant():
    with pytest.raises(InputError, match="'e' is the constant"):
        run("y = x + e", {"e": "uniform(1, 2)", "x": "normal(0, e)"})
