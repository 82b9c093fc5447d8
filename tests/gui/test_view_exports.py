import csv


def test_the_lab_exports_its_own_tests_for_as_long_as_it_shows_them(user, tmp_path):
    lab, states = user.window.views.lab, []
    lab.changed.connect(lambda: states.append(lab.can_export))
    user.window.views.bring_up(lab)
    assert not lab.can_export
    lab.picker.set_value("uniform/sfc64")
    user.click("Check", lab)
    user.wait_until(lambda: states and states[-1])
    user.answer(file_to_save=tmp_path / "tests.csv")
    lab.export()
    user.wait_until(lambda: not user.window.exporter.is_busy)
    with (tmp_path / "tests.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["sampler"], row["test"]) for row in csv.DictReader(file)]
    assert rows == [("uniform/sfc64", verdict.test) for verdict in lab.result.verdicts]
    lab.follow_plugins()
    assert states[-1] is False
