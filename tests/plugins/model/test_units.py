import csv
import math
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
import tomli_w

import mcstudio
from mcstudio.api import InputError
from mcstudio.formula import Distribution, Formula, Program, is_unit, unit_text
from mcstudio.study.job import prepare
from mcstudio.toolkit.resolved_model import resolve
from mcstudio_plugins.estimators.model.parameters import ModelParameters


def resolved(formulas, inputs, unit=None):
    outputs = {"y": {"unit": unit}} if unit else None
    given = ModelParameters.parse({"formulas": formulas, "inputs": inputs, "outputs": outputs})
    return resolve(given.formulas, given.inputs, given.correlations, given.outputs)


def at_centre(formula, inputs, unit=None):
    """The value and the unit of y, with each input at its mean."""
    model = resolved(f"y = {formula}", inputs, unit)
    means = np.array([each.mean for each in model.inputs.distributions]).reshape(-1, 1)
    output = next(each for each in model.outputs if each.name == "y")
    return Program(model.formulas, model.inputs.names, model.inputs.kinds).evaluate(means)[
        output.row, 0
    ], output.unit


BATH = {
    "t": "normal(0.15 °C, 0.01 °C)",
    "ice": "normal(0 °C, 0.005 °C)",
    "hot": "normal(99.98 °C, 0.01 °C)",
    "c": "normal(0.12 °C, 0.01 °C)",
}
LEVER = {"m": "2 kg", "g": "10 m/s^2", "L": "500 mm"}
ROOM = {
    "T": "normal(25 degC, 0.1 K)",
    "T0": "normal(20 °C, 0.1 °C)",
    "c": "normal(0.01 degC, 0.05 degC)",
    "F": "normal(68 degF, 1 degF)",
    "Tk": "normal(300 K, 1 K)",
    "dT": "normal(2 K, 0.1 K)",
    "alpha": "1e-5 1/K",
    "A": "0.004 1/degC",
    "E": "596.3 J",
}


@pytest.mark.parametrize(
    ("text", "stated", "mean", "sd", "unit"),
    [
        ("normal(mean=50.000623 mm, U=75 nm, k=3)", None, 50.000623, 25e-6, "mm"),
        ("normal(mean=50, sd=75 nm)", "um", 50, 0.075, "µm"),
        ("uniform(center=0, half_width=0.3 K)", None, 0, 0.3 / 3**0.5, "K"),
        ("normal(20 degC, 0.9 degF)", None, 20, 0.5, "°C"),
        ("normal(20 degC, 0.1 degC)", "K", 293.15, 0.1, "K"),
        ("normal(-40 °F, 1 K)", "°C", -40, 1, "°C"),
        ("normal(mean=2 mV/V, U=0.05 %, k=2)", None, 2, 0.0005, "mV/V"),
        ("normal(2 mV/V, 5 uV/V)", None, 2, 0.005, "mV/V"),
        ("normal(10, 2 %)", "mg/kg", 10, 0.2, "mg/kg"),
        ("normal(10 ppm, 2 %)", None, 10, 0.2, "ppm"),
        ("normal(30 deg, 1 %)", None, 30, 0.3, "deg"),
        ("normal(50 %, 2 %)", None, 50, 2, "%"),
        ("normal(0, 2 %)", None, 0, 2, "%"),
        ("normal(50 %RH, 2 % RH)", None, 50, 2, "%RH"),
        ("normal(mean=10 V, U=0.01 % + 2 mV, k=2)", None, 10, 0.0015, "V"),
        ("normal(10, 0.01 % + 0.002)", "V", 10, 0.003, "V"),
        ("normal(9.1e-6 /K, 1e-6 /K)", None, 9.1e-6, 1e-6, "1/K"),
        ("normal(10 V, 2 %)", None, 10, 0.2, "V"),
        ("normal(0 V, 0.3 mV/sqrt(9))", None, 0, 1e-4, "V"),
        ("exponential(rate=4 1/h)", "min", 15, 15, "min"),
        ("uniform($800, $2k)", None, 1400, 1200 / 12**0.5, "$"),
        ("risk(p=50 %, impact=2 M€)", "kEUR", 1000, 1000, "kEUR"),
        ("discrete([1, 3] kN m)", None, 2, 1, "kN·m"),
        ("truncate(uniform(0 m, 2 m), high=100 cm)", None, 0.5, 12**-0.5, "m"),
        ("9.81 m/s^2", None, 9.81, 0, "m/s²"),
    ],
)
def test_arguments_take_one_unit(text, stated, mean, sd, unit):
    found = pickle.loads(pickle.dumps(Distribution.parse(text, stated)))
    assert (found.mean, found.sd, found.unit) == (pytest.approx(mean), pytest.approx(sd), unit)


@pytest.mark.parametrize(
    ("formula", "inputs", "stated", "value", "unit"),
    [
        ("a + b", {"a": "1 mm", "b": "5 µm"}, None, 1.005, "mm"),
        ("a + b", {"a": "1 mm", "b": {"readings": [4, 5, 6, 5], "unit": "um"}}, "nm", 1.005e6, "nm"),
        ("V^2/R", {"V": "12 V", "R": "100 ohm"}, None, 1.44, "W"),
        ("F/A", {"F": "10 N", "A": "2 mm^2"}, None, 5, "MPa"),
        ("F*r", {"F": "10 kN", "r": "2 m"}, None, 20, "kN·m"),
        ("d*s", {"d": "2 mm", "s": "3 N/mm²"}, None, 6, "N/mm"),
        ("M", {"M": "1 lbf*ft"}, "Nm", 1.3558179483314, "Nm"),
        ("F*L^3/(E*I)", {"F": "1 kN", "L": "2 m", "E": "200 GPa", "I": "1e6 mm^4"}, None, 0.04, "m"),
        ("sqrt(L*C)", {"L": "1 mH", "C": "4 nF"}, None, 2, "µs"),
        ("m * 9.81 m/s^2", {"m": "2 kg"}, None, 19.62, "N"),
        ("m/s + K", {"m": "6 km", "s": "2 h", "K": "1 m/s"}, None, 11 / 6, "m/s"),
        ("100 m / t", {"t": "10 s"}, None, 10, "m/s"),
        ("s > 250 MPa and s > 0", {"s": "0.26 GPa"}, None, 1, None),
        ("r*sin(a) + r*sin(30°)", {"r": "2 m", "a": "30 deg"}, None, 2, "m"),
        ("r*a", {"r": "2 m", "a": "90 deg"}, None, math.pi, "m"),
        ("atan2(a, b)", {"a": "1 m", "b": "100 cm"}, "deg", 45, "deg"),
        ("degrees(a) + radians(a)", {"a": "10 deg"}, None, 20, "deg"),
        ("M*n", {"M": "10 N*m", "n": "60 rpm"}, "W", 20 * math.pi, "W"),
        ("atan2(a, b)", {"a": "1", "b": "1"}, "deg", 45, "deg"),
        ("mod(degrees(atan2(a, b)) - 90, 360)", {"a": "1 m", "b": "1 m"}, None, 315, "deg"),
        ("r*n", {"r": "1 m", "n": "60 rpm"}, None, math.tau, "m/s"),
        ("v/n * 1 turn", {"v": "10 m/s", "n": "60 rpm"}, None, 10, "m"),
        ("v/n * 1 rad", {"v": "10 m/s", "n": "60 rpm"}, None, 10 / math.tau, "m"),
        ("v/n", {"v": "600 mm/min", "n": "1000 rpm"}, "mm/turn", 0.6, "mm/turn"),
        ("v/w", {"v": "10 m/s", "w": "90 deg/s"}, None, 20 / math.pi, "m"),
        ("P/n", {"P": "1 kW", "n": "60 rpm"}, "N*m", 1000 / math.tau, "N·m"),
        ("sqrt(a^2 + b^2)", {"a": "3 %", "b": "4 %"}, None, 5, "%"),
        ("a", {"a": "20 deg C"}, "K", 293.15, "K"),
        ("hypot(a, b) + max(0, -b) + where(a > b, 0, a)", {"a": "3 cm", "b": "40 mm"}, None, 8, "cm"),
        ("log10(a/b)", {"a": "1 mm", "b": "1 m"}, None, -3, None),
        ("floor(a/b)", {"a": "0.7 m", "b": "100 mm"}, None, 7, None),
        ("p*(1 + r)^2", {"p": "100 EUR", "r": "10 %"}, None, 121, "EUR"),
        ("L*k", {"L": "2 m", "k": "5 ppm"}, "um", 10, "µm"),
        ("a/b", {"a": "1", "b": "8"}, "%", 12.5, "%"),
        ("a*b", {"a": "2", "b": "8"}, "EUR", 16, "EUR"),
        ("a + b*x", {"a": "2 kEUR", "b": "$500", "x": "0.9 €/$"}, None, 2.45, "kEUR"),
        ("n*t*r", {"n": "3 people", "t": "2 day", "r": "500 EUR/(person*day)"}, None, 3000, "EUR"),
        ("n*p", {"n": "4 {pallet}", "p": "$5/{pallet}"}, None, 20, "$"),
        ("P - loss", {"P": "normal(10 dBm, 0.1 dB)", "loss": "3 dB"}, None, 7, "dBm"),
        ("10^(G/(10 dB))", {"G": "20 dB"}, None, 100, None),
        ("T - T0", ROOM, "K", 5, "K"),
        ("T - F", ROOM, "delta_degF", 9, "Δ°F"),
        ("T - T0", {"T": "800 degC", "T0": "20 degC"}, "K", 780, "K"),
        ("t - kelvin(ice)", BATH, "mK", 150, "mK"),
        ("kelvin(t) - kelvin(ice)", BATH, "mK", 150, "mK"),
        ("hot - c", BATH, None, 99.86, "°C"),
        ("hot - c", BATH | {"c": "0.12 K"}, "degF", 211.748, "°F"),
        ("m*g*L", LEVER, None, 10, "N·m"),
        ("m*L*g", LEVER | {"M": "1 N*cm"}, None, 1000, "N·cm"),
        ("m*g*L", LEVER | {"E": "1 J"}, None, 10, "J"),
        ("m*v^2", LEVER | {"v": "3 m/s"}, None, 18, "J"),
        ("I*R", {"I": "1 A", "R": "10 ohm", "noise": "1 uV"}, None, 10, "V"),
        ("q*t", {"q": "6 m3/h", "t": "10 min"}, "L", 1000, "L"),
        ("q", {"q": "1 gpm"}, "L/min", 3.785411784, "L/min"),
        ("a + b", {"a": "1 ft-lb", "b": "12 in-lb"}, "Nm", 2 * 1.3558179483314, "Nm"),
        ("p*A", {"p": "10 psig", "A": "2 in2"}, "lbf", 20, "lbf"),
        ("10*log10(P/(1 mW))", {"P": "1 W"}, "dBm", 30, "dBm"),
        ("T", ROOM, "degF", 77, "°F"),
        ("Tk", ROOM, "degC", 26.85, "°C"),
        ("alpha*(T - 20 degC)", ROOM, None, 5e-5, None),
        ("alpha*(T + c - 20 degC)", ROOM, None, 5.01e-5, None),
        ("alpha*(Tk - T0)", ROOM, None, 6.85e-5, None),
        ("alpha*(T - 293.15 K)", ROOM, None, 5e-5, None),
        ("T + c", ROOM, "K", 298.16, "K"),
        ("dT + T", ROOM, None, 27, "°C"),
        ("(T + T0)/2", ROOM, "K", 295.65, "K"),
        ("T + E/(10 J/K)", ROOM, None, 84.63, "°C"),
        ("E/kelvin(T)", ROOM, None, 2, "J/K"),
        ("1 + A*T + A^2*T^2", ROOM, None, 1.11, None),
        ("T > F and T < 300 K and T - T0 < 6 K and T > -5 degC", ROOM, None, 1, None),
    ],
)
def test_conversions(formula, inputs, stated, value, unit):
    assert at_centre(formula, inputs, stated) == (pytest.approx(value, rel=1e-9), unit)


@pytest.mark.parametrize(
    ("formula", "inputs", "stated", "message"),
    [
        ("a + b*2", {"a": "1 mm", "b": "1 s"}, None, r"'a' is in mm, but 'b\*2' is in s. See character 7"),
        ("a > 250", {"a": "1 MPa"}, None, "as in 250 MPa"),
        ("a > 30", {"a": "1 deg"}, None, "as in 30 deg"),
        ("a", {"a": "1 mm"}, "kg", "cannot be given in kg"),
        ("a + b", {"a": "1 EUR", "b": "1 USD"}, None, "Currencies are never converted"),
        ("log(a)", {"a": "1 m"}, None, "log needs a plain number"),
        ("round(a)", {"a": "1 m"}, None, "needs a step"),
        ("a^b", {"a": "1 m", "b": "uniform(1, 3)"}, None, "fixed, simple number"),
        ("10^(G/10)", {"G": "3 dB"}, None, "Logarithmic"),
        ("P", {"P": "3 dBm"}, "mW", "Logarithmic"),
        ("n", {"n": "60 rpm"}, "Hz", "a turn or a radian"),
        ("v/n", {"v": "10 m/s", "n": "60 rpm"}, None, "for each turn or for each radian"),
        ("1/n", {"n": "60 turn/min"}, "s", "for each turn or for each radian"),
        ("a", {"a": "1 ton"}, None, "^(?!.*operator).*more than one meaning"),
        ("a", {"a": "pert(-10, -20, -30)"}, None, "swap them"),
        ("sin(a*pi/180)", {"a": "30 deg"}, None, "by hand"),
        ("pi*d*n", {"d": "1 m", "n": "60 rpm"}, None, "Leave out the π"),
        ("a", {"a": "2 W/m·K"}, None, r"W/\(m\*K\)"),
        ("a", {"a": "1e-5/K"}, None, "1/K"),
        ("2 alpha", {"alpha": "1"}, None, r"To multiply, write 2\*alpha. See"),
        ("100 - r", {"r": "3 %"}, None, "as in 100 %"),
        ("p*r/100", {"p": "5 EUR", "r": "3 %"}, None, "by hand"),
        ("2 x", {"x": "1"}, None, r"An operator is missing. To multiply, write 2\*x. See"),
        ("2 A*B", {"B": "1"}, None, r"An operator is missing. To multiply, write 2\*A. See"),
        ("0.5 m * v^2", {"m": "1 kg", "v": "1 m/s"}, None, "both a unit and a name"),
        ("100 m/t", {"t": "1 s"}, None, "both a unit and a name"),
        ("a", {"a": "1/2 in"}, None, "two ways"),
        ("a", {"a": "normal(5, 1 mm)"}, None, "'mean' needs a unit"),
        ("a", {"a": "normal(5 mm, 1 s)"}, None, "do not match"),
        ("a", {"a": {"distribution": "5", "unit": "widgets"}}, None, "in braces"),
        ("a", {"a": {"distribution": "5", "unit": "mil"}}, None, "thou or mrad"),
        ("a", {"a": "5 k"}, None, "operator is missing"),
        ("a", {"a": "normal(-20 dBm, 1 %)"}, None, "0.0432 dB of a power"),
        ("a", {"a": "normal(10 mg/kg, 2 ppm)"}, None, "write 2e-05 mg/kg. Otherwise write 2 mg/kg"),
        ("a", {"a": "normal(50 %RH, 2 %)"}, None, "write 1 %RH. Otherwise write 2 %RH"),
        ("a", {"a": "normal(0.5, 1 %)"}, None, r"write 0.005\. Otherwise write 0.01\."),
        ("a", {"a": "normal(0 mV/V, 1 %)"}, None, "the mean is 0"),
        ("a*N", {"a": "normal(0, 1 /N)", "N": "4"}, None, "both a unit and a name"),
        ("9.1e-6 /K * a", {"a": "1 mm"}, None, "as in 9.1e-6 1/K"),
        ("p", {"p": "10 psig"}, "psia", "the air's pressure"),
        ("t - ice", BATH, "mK", r"write kelvin\(ice\)"),
        ("kelvin(t - ice)", BATH, "mK", r"write kelvin\(ice\)"),
        ("hot - c", BATH, "degF", "If 'c' is a temperature"),
        ("hot - c", BATH, "K", "If 'c' is a temperature"),
        ("hot - 0.12 degC", BATH, "K", "If it is a correction"),
        ("hot - 99 degC + c", BATH, "mK", "If 'c' is a temperature"),
        ("T - T0", ROOM, "degF", "ask for Δ°F"),
        ("E/T", ROOM, None, r"kelvin\(T\)"),
        ("alpha*T", ROOM, None, r"kelvin\(T\)"),
        ("T/T0", ROOM, None, r"kelvin\(T\)"),
        ("(T - T0)/T", ROOM, None, r"kelvin\(T\)"),
        ("E/(T - c)", ROOM, None, "a temperature or a difference"),
        ("T + 273.15 K", ROOM, None, "a temperature or a difference"),
        ("Tk + c", ROOM, None, "a temperature or a difference"),
        ("dT", ROOM, "degC", "a temperature or a difference"),
        ("T < 0.5 K", ROOM, None, "a temperature or a difference"),
    ],
)
def test_refusals(formula, inputs, stated, message):
    with pytest.raises(InputError, match=message) as caught:
        at_centre(formula, inputs, stated)
    assert caught.value.field


def test_a_spread_may_be_a_share_of_a_mean_that_varies(run):
    inputs = {"x": "2 mV/V", "y": "normal(x, 1 % + 10 uV/V)"}
    assert run("z = y", inputs, 10).tables["first_order"].rows[1][3] == pytest.approx(0.03)


def test_limits_and_coverage_as_people_type_them():
    def limits(formula, inputs, **details):
        given = {"formulas": formula, "inputs": inputs, "outputs": {"y": details}, "coverage": "99.73 %"}
        parsed = ModelParameters.parse(ModelParameters.parse(given).plain())
        assert parsed.coverage == 0.9973
        return resolve(parsed.formulas, parsed.inputs, [], parsed.outputs).outputs[0].limits

    assert limits("y = a", {"a": "10 mm"}, low_limit="9990 um", high_limit="10.02 mm") == (9.99, 10.02)
    assert limits("y = T", ROOM, low_limit="68 °F", high_limit=30) == (20, 30)
    assert limits("y = T - T0", ROOM, unit="mK", low_limit="-0.1 °C", high_limit="1 K") == (-100, 1000)
    for limit, message in (("1 s", "cannot be given in mm"), ("2 cm", "below the high"), ("x", "a number")):
        with pytest.raises(InputError, match=message) as caught:
            limits("y = a", {"a": "10 mm"}, low_limit=limit, high_limit=11)
        assert caught.value.field == "outputs.y.low_limit"


@pytest.mark.parametrize(
    ("formula", "mean", "is_noted"),
    [
        ("interp(f, [10, 200] Hz, [3, 4])", 200, True),
        ("interp(f, [10, 200] Hz, [3, 4])", 150, False),
        ("interp(f, [10, 100, 200] Hz, [3, 4, f/(1 Hz)])", 200, True),
        ("interp(f, [10, 100, 200] Hz, [3, 4, 4])", 200, False),
        ("where(f < 200 Hz, interp(f, [10, 200] Hz, [3, 4]), 5)", 200, False),
    ],
)
def test_a_lookup_has_a_note_where_its_end_is_held(run, formula, mean, is_noted):
    report = run(f"y = {formula}", {"f": f"normal({mean} Hz, 5 Hz)"}, 5000)
    assert any("covers 10 to 200 Hz" in each for each in report.notes) == is_noted


def test_other_formulas_have_no_units():
    with pytest.raises(InputError, match=r"write 2\*m"):
        Formula.parse("2 m")


@pytest.mark.parametrize("text", ["J/(kg*K)", "m s^-2", "1/K", "V/Hz^0.5", "delta_degC", "kohm", "EUR per h"])
def test_a_printed_unit_reads_back(text):
    assert is_unit(text)
    assert unit_text(unit_text(text)) == unit_text(text)


def test_pint_waits_for_a_unit():
    study = {"estimator": "model", "parameters": {"formulas": "y = 2*x > 1 and x < 3", "inputs": {"x": "1"}}}
    script = f"import sys, mcstudio.study.job as j; from {ModelParameters.__module__} import *; "
    script += f"ModelParameters.parse({study['parameters']}); assert 'pint' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


GAUGE = {"ls": "normal(50.000623 mm, 25 nm)", "d": "normal(215 nm, 25 nm)"}


def test_units_reach_the_results(study, command, tmp_path):
    given = study("l = ls + d\nlong = l > 50.00085 mm", GAUGE, coverage=0.99)
    report = mcstudio.run(given, workers=1, plots=True)
    # 2.576 times the root of twice 25² is 91.
    assert re.fullmatch(r"l = 50\.000838 mm ± 9[0-2] nm \(99%\)", report.answers[-1].text)
    axes = {plot.title: (plot.x_label, plot.y_label) for plot in report.plots}
    assert axes["l: histogram"][0].endswith(" (mm)")
    assert axes["l: scatter"][0][-4:] in ("(mm)", "(nm)")
    assert axes["long: margin"][0] == "margin: 50.00085 mm − l (mm)"
    units = {each["name"]: each["unit"] for each in report.to_json()["estimates"]}
    assert (units["l.sd"], units["long.mean"]) == ("mm", "")
    assert prepare(given).estimator.draw_columns() == ("ls (mm)", "d (nm)", "l (mm)", "long")

    (tmp_path / "gauge.toml").write_text(tomli_w.dumps(given), encoding="utf-8")
    assert command("run", tmp_path / "gauge.toml", "--out", tmp_path / "out").status == 0
    with (tmp_path / "out" / "estimates.csv").open(encoding="utf-8-sig") as file:
        assert next(csv.DictReader(file))["unit"] == "mm"
