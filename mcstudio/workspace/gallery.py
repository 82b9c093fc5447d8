"""What there is to start from: a task for each estimator, and the examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mcstudio.plugin_host import registry
from mcstudio.study import examples
from mcstudio.study.files import read_study


class Entry(NamedTuple):
    title: str
    description: str
    estimator: str
    #: The example's study. A task has none.
    path: Path | None
    #: The name of the example whose picture it shows, if any.
    pictured: str
    #: What a search looks through.
    words: str

    def matches(self, query: str) -> bool:
        """Each word of the query must be there, in any case and as a singular or a plural."""
        return all(word.removesuffix("s") in self.words for word in query.casefold().split())

    def is_titled(self, query: str) -> bool:
        return self._replace(words=self.title.casefold()).matches(query)


def entries() -> tuple[Sequence[Entry], Sequence[Entry]]:
    """The tasks and the examples, of the plugins that are switched on."""
    plugins = registry.current()
    studies = {path: read_study(path) for path in examples.paths().values()}
    tasks, shown = [], []
    for estimator in sorted(
        map(plugins.estimator, plugins.names("estimator")), key=lambda e: e.title.lower()
    ):
        about = f"{estimator.title} {estimator.name} {estimator.description}"
        own = [
            Entry(
                study["title"],
                study["description"],
                estimator.name,
                path,
                path.stem,
                f"{study['title']} {study['description']} {path.stem} {estimator.title}".casefold(),
            )
            for path, study in studies.items()
            if study["estimator"] == estimator.name
        ]
        words = " ".join([about.casefold(), *(example.words for example in own)])
        picture = own[len(own) // 2].pictured if own else ""
        tasks.append(Entry(estimator.title, estimator.description, estimator.name, None, picture, words))
        shown += own
    return tasks, shown
