"""The manual's pages, from Markdown to HTML, and a search across them. Nothing here touches Qt."""

import functools
import html
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import mcstudio_resources
from mcstudio.formula import FAMILIES, FUNCTIONS
from mcstudio.plugin_host import registry
from mcstudio.study.fields import fields_of
from mcstudio.study.settings import text_of

_PACKAGE = Path(mcstudio_resources.__file__).parent
#: A wheel holds the pages beside the other resources. A checkout has them at its top.
FOLDER = _PACKAGE / "docs" if (_PACKAGE / "docs").is_dir() else _PACKAGE.parent.parent / "docs"
FIRST_PAGE = "getting-started"
#: A page that is not named here goes under "Estimators" or "More", by its folder.
CONTENTS = {
    "Basics": (
        FIRST_PAGE,
        "window",
        "studies",
        "formulas",
        "reference",
        "files",
        "what-if",
        "exports",
        "long-runs",
    ),
    "Models": ("gum", "units", "input-tables"),
    "Estimators": (),
    "Samplers": ("samplers", "designs", "sampler-lab", "compare"),
    "Scripts and plugins": ("commands", "plugin-tutorial", "plugin-api"),
    "More": (),
}


class Section(NamedTuple):
    anchor: str
    heading: str
    text: str
    html: str


@dataclass(frozen=True)
class Page:
    name: str
    sections: tuple[Section, ...]
    #: Each picture's address in the HTML, which is relative to `FOLDER`.
    images: tuple[str, ...]

    @property
    def title(self) -> str:
        return self.sections[0].heading.removesuffix(f": {posixpath.basename(self.name)}") or self.name

    @property
    def group(self) -> str:
        other = "Estimators" if self.name.startswith(("estimators/", "plugins/")) else "More"
        return next((group for group, names in CONTENTS.items() if self.name in names), other)


class Hit(NamedTuple):
    page: Page
    section: Section


def page_for(estimator_name: str) -> str:
    """The name of an estimator's page. One from a third party gets a page made from its own help."""
    plugins, key = registry.current(), f"estimator/{estimator_name}"
    if key not in plugins:
        return FIRST_PAGE
    written = plugins.owner(key).source.built_in and (FOLDER / "estimators" / f"{estimator_name}.md").exists()
    return f"{'estimators' if written else 'plugins'}/{estimator_name}"


def read_pages() -> dict[str, Page]:
    """Every page, in the order of the contents."""
    files = {path.relative_to(FOLDER).with_suffix("").as_posix(): path for path in FOLDER.rglob("*.md")}
    files["../CHANGELOG"] = FOLDER.parent / "CHANGELOG.md"
    texts = {name: path.read_text("utf-8") for name, path in files.items() if path.exists()}
    texts["reference"] = _reference()
    for estimator in registry.current().names("estimator"):
        if (name := page_for(estimator)) not in texts:
            texts[name] = _described(estimator)
    pages = [_rendered(name, text, frozenset(texts)) for name, text in texts.items()]

    def place(page: Page) -> tuple[int, int, str]:
        names: tuple[str, ...] = CONTENTS[page.group]
        return list(CONTENTS).index(page.group), names.index(page.name) if names else 0, page.title

    return {page.name: page for page in sorted(pages, key=place)}


def search(pages: Mapping[str, Page], query: str) -> list[Hit]:
    """The sections that hold every word: first those with the words in their heading, then by how often."""
    words = query.casefold().split()
    scored = []
    for page in pages.values():
        for section in page.sections:
            heading, text = section.heading.casefold(), section.text.casefold()
            if all(word in text or word in page.title.casefold() for word in words) and (
                count := sum(map(text.count, words))
            ):
                score = sum(word in heading for word in words), " ".join(words) in text, count
                scored.append((score, Hit(page, section)))
    return [hit for _, hit in sorted(scored, key=lambda pair: pair[0], reverse=True)]


@functools.lru_cache(maxsize=128)
def _rendered(name: str, text: str, known: frozenset[str]) -> Page:
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("commonmark").enable("table")
    parts: list[list[Any]] = []
    images = []
    for token in markdown.parse(text):
        if token.type == "heading_open" or not parts:
            parts.append([])
        parts[-1].append(token)
        if token.type == "table_open":
            token.attrs |= {"class": "grid", "cellspacing": 0, "width": "99%"}
        for child in token.children or ():
            if child.type == "image":
                images.append(_resolved(name, str(child.attrs["src"])))
                child.attrs["src"] = images[-1]
            elif child.type == "link_open" and ":" not in (address := str(child.attrs.pop("href"))):
                path, _, anchor = address.partition("#")
                target = _resolved(name, path).removesuffix(".md") if path else name
                if target in known:  # Others lead to the source code, which is not installed.
                    child.attrs["href"] = f"manual:{target}#{anchor}"
            elif child.type == "link_open":
                child.attrs |= {"href": address, "title": address}
    sections: list[Section] = []
    for tokens in parts:
        body = markdown.renderer.render(tokens, markdown.options, {})
        heading = _words(body.partition("</h")[0]) if tokens[0].type == "heading_open" else ""
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        if repeats := sum(each.heading == heading for each in sections):
            anchor += f"-{repeats}"
        # Qt pads only a table's cells.
        body = body.replace("<pre>", '<table class="code" width="99%"><tr><td class="code"><pre>')
        body = body.replace("\n</code></pre>", "</code></pre>").replace("</pre>", "</pre></td></tr></table>")
        sections.append(Section(anchor, heading, _words(body), body))
    return Page(name, tuple(sections) or (Section("", "", "", ""),), tuple(images))


def _resolved(page: str, path: str) -> str:
    """A path in a page, made relative to `FOLDER`."""
    whole = posixpath.normpath(posixpath.join("/top/docs", posixpath.dirname(page), path))
    return posixpath.relpath(whole, "/top/docs")


def _words(markup: str) -> str:
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def _literal(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"[!-/:-@[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def _described(name: str) -> str:
    plugins = registry.current()
    estimator, source = plugins.estimator(name), plugins.owner(f"estimator/{name}").source
    rows = [
        f"| {_literal(field.label)} | {_literal(field.help)} | {_literal(field.name)} "
        f"| {'required' if field.required else _literal(text_of(field.default))} |"
        for field in fields_of(estimator.Parameters)
    ]
    table = [
        "## Parameters",
        "| Parameter | Meaning | In a study file | Default |",
        "|---|---|---|---|",
        *rows,
    ]
    origin = _literal(f"The estimator {name} comes from the plugin {source.name} ({source.origin}).")
    opening = f"# {_literal(estimator.title)}\n\n{_literal(estimator.description)}\n\n{origin}\n"
    return "\n".join([opening, *(table if rows else ())])


def _reference() -> str:
    """Built from the language's own tables."""
    functions = ", ".join(f"`{name}({FUNCTIONS[name].arguments})`" for name in sorted(FUNCTIONS))
    distributions = "\n".join(
        f"| `{family.example(form)}` | {_literal(family.description)} |"
        for family in FAMILIES.values()
        for form in range(len(family.forms))
    )
    return f"""# Quick reference

[Formulas and distributions](formulas.md) has the details.

## Operators

`+ - * / ^ **`, the comparisons `< <= > >= == !=`, and `and or not`. A condition counts as 0 or 1.
The constants are `pi`, `e` and `inf`; `log` is natural.

## Functions

{functions}

## Distributions

| Example | Meaning |
|---|---|
{distributions}
"""
