"""A report as one HTML file that needs no network."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd
from plotly.offline import get_plotlyjs

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2430 }
body { max-width: 1320px; margin: 2rem auto; padding: 0 1rem }
h2 { margin: 2.5rem 0 0; padding-top: 1rem; border-top: 1px solid #d8dde4 }
p { max-width: 52rem; color: #465061 }
nav a { margin-right: 1rem; display: inline-block }
.table { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem .8rem; text-align: right; border-bottom: 1px solid #e6e9ee }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(100%, var(--least)), 1fr)) }
.charts > div { min-width: 0 }
"""


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    table: pd.DataFrame | None = None
    charts: Sequence[str] = ()
    places: int = 2
    """Of the table's numbers."""


def write_page(path: Path, title: str, introduction: str, sections: Sequence[Section]) -> None:
    links = "".join(f'<a href="#s{index}">{escape(each.title)}</a>' for index, each in enumerate(sections))
    path.write_text(
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>{escape(title)}</h1><p>{escape(introduction)}</p><nav>{links}</nav>"
        f"{''.join(_section(index, each) for index, each in enumerate(sections))}</body></html>",
        "utf-8",
    )


def _section(index: int, section: Section) -> str:
    table = ""
    if section.table is not None:
        number = f"{{:.{section.places}f}}".format
        flat = section.table.reset_index().rename_axis(columns=None)
        table = flat.to_html(index=False, border=0, na_rep="", float_format=number)
    charts, least = "".join(section.charts), 400 if len(section.charts) > 4 else 560
    return (
        f'<h2 id="s{index}">{escape(section.title)}</h2><p>{escape(section.text)}</p>'
        f'<div class="table">{table}</div><div class="charts" style="--least: {least}px">{charts}</div>'
    )
