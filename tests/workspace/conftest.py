import time

import pytest

from mcstudio.engine.pace import Pace
from mcstudio.workspace.documents import Document, OpenStudy
from mcstudio.workspace.workspace import Workspace


class Desk(Workspace):
    def __init__(self):
        super().__init__()
        self.set_pace(Pace.FULL)
        self.message = ""
        self.said.connect(lambda text, _: setattr(self, "message", text))
        self.refused.connect(lambda error: setattr(self, "message", str(error)))
        self.study_wanted.connect(lambda document, then: (self.switch_to(OpenStudy(document)), then()))

    def do(self, command, *arguments, until=None):
        command(*arguments)
        deadline = time.monotonic() + 90
        while not until() if until else self.has_work:
            assert time.monotonic() < deadline
            time.sleep(0.002)
            self.poll()
        return self.result and self.result.report

    def start(self, study, **waiting):
        self.switch_to(OpenStudy(study if isinstance(study, Document) else Document(study)))
        return self.do(self.run, **waiting)


@pytest.fixture
def desk():
    made = Desk()
    yield made
    made.close()
