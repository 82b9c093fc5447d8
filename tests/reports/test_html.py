import base64
import dataclasses
from html.parser import HTMLParser

import numpy as np
import pytest

import mcstudio
from mcstudio.api import Report, Table
from mcstudio.core import formatting
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import Threads
from mcstudio.reports.contents import contents_of
from mcstudio.reports.html import html_bytes
from mcstudio.storage.provenance import Provenance
from mcstudio.study.job import prepare

MARKUP = "<script>x</script>"


class Page(HTMLParser):
    def __init__(self, job, report):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html_bytes(contents_of(Provenance.of(job), report)).decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def eigen(matrix, **study):
    return prepare({"estimator": "eigen", "seed": 77, "parameters": {"matrix": matrix}, **study})


def test_the_report_is_whole_escaped_and_self_contained():
    job = eigen({"values": [[2, 1], [1, 3]], "labels": [MARKUP, "b"]}, title=MARKUP)
    report = run_to_end(job, Threads(1), plots=True)
    report = dataclasses.replace(report, warnings=(f"warning {MARKUP}",), notes=(f"note {MARKUP}",))
    page = Page(job, report)
    value = formatting.rounded(report.estimates["lambda_1"]).value
    assert {MARKUP, f"warning {MARKUP}", f"note {MARKUP}", "77", value, "Eigenvectors"} <= set(page.texts)
    names = [tag for tag, _ in page.tags]
    assert names.count("svg") == len(report.plots) > 0
    assert not {"script", "link"} & set(names)
    links = [value for _, found in page.tags for key, value in found.items() if key.endswith(("src", "href"))]
    assert all(link.startswith(("#", "data:")) for link in links)


@pytest.mark.parametrize("size", [2, 51])
def test_the_report_alone_reruns_the_study(size, tmp_path):
    values = np.random.default_rng(1).normal(size=(size, size))
    job = eigen(values + values.T, stop={"samples": 1})
    report = run_to_end(job, Threads(1))
    page = Page(job, report)
    (tmp_path / "study.toml").write_text(next(text for text in page.texts if "[versions]" in text), "utf-8")
    for _, link in page.tags:
        if "download" in link:
            (tmp_path / link["download"]).write_bytes(base64.b64decode(link["href"].partition(",")[2]))
    assert (
        mcstudio.run(tmp_path / "study.toml").estimates["lambda_1"].value
        == report.estimates["lambda_1"].value
    )


def test_a_huge_table_is_cut_with_a_note():
    table = Table("big", tuple(map(str, range(1000))), np.ones((5000, 1000)))
    page = Page(eigen([[1]]), Report("failed", 77, 0, 0.0, tables={"big": table}, error="It broke."))
    assert any("100 of 5,000 rows" in text and "12 of 1,000 columns" in text for text in page.texts)
    assert "It broke." in page.texts
    assert len(page.tags) < 2000
