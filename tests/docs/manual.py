"""The manual's examples. docs/testing.md says how a page marks them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "bindings/node/README.md", *sorted(ROOT.glob("docs/*.md"))]


class Example(NamedTuple):
    place: str
    language: str
    code: str
    output: str | None = None


def examples_of(page: Path) -> Iterator[Example]:
    fences = [token for token in MarkdownIt().parse(page.read_text()) if token.type == "fence"]
    for fence, following in zip(fences, [*fences[1:], None], strict=False):
        place = f"{page.relative_to(ROOT)}:{fence.map[0] + 1}"
        language, _, mark = fence.info.partition(" ")
        if mark in ("ignore", "output"):
            continue
        if language == "console":
            command, _, output = fence.content.removeprefix("$ ").partition("\n")
            yield Example(place, "sh", command, output)
        else:
            is_shown = following and following.info.endswith(" output")
            yield Example(place, fence.info, fence.content, following.content if is_shown else None)


EXAMPLES = [example for page in PAGES for example in examples_of(page)]
