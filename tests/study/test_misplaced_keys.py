import re

import pytest

from mcstudio.api import InputError
from mcstudio.comparison import compare
from mcstudio.study.job import prepare
from mcstudio.workspace.documents import Document, editable


@pytest.mark.parametrize("opening", [prepare, compare, lambda study: editable(Document(study))])
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"samples": 10}, "under [stop], as stop.samples"),
        ({"tolerence": 0.1}, "as stop.tolerance"),
        ({"normal": "clt"}, "as samplers.normal"),
        ({"matrix": [[1]]}, "as parameters.matrix"),
        ({"stop": {"seed": 1}}, "'seed' belongs at the top"),
        ({"parameters": {"samples": 1}}, "as stop.samples"),
        ({"samplers": {"seconds": "1"}}, "as stop.seconds"),
        ({"sampler": {}}, "Did you mean 'samplers'"),
        ({"parameters": {"matrx": [[1]]}}, "Did you mean 'matrix'"),
    ],
)
def test_a_key_in_the_wrong_table_is_sent_to_its_own(opening, given, words):
    with pytest.raises(InputError, match=re.escape(words)):
        opening({"estimator": "eigen", **given})
