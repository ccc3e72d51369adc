"""The reports' charts, as fragments of HTML. Plotly reads tags in its texts, so users' labels are escaped."""

from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
import pandas as pd
import plotly.express as px
import torch
from plotly.graph_objects import Figure, Scatter
from sklearn.manifold import TSNE

from bearingdx_training.data.pool import Batch
from bearingdx_training.evaluation.scoring import Scores

CAPTIONS = {
    "Confusion": "Each row is a true class, and shows the per cent of its windows given each class.",
    "Features": "t-SNE of the fully connected layer, by true class. Rings: the source. Crosses: the target.",
    "Losses": "Each weighted term of the adaptation's loss. With no adaptation, the source network's loss.",
}
POINTS_A_SIDE = 250
_NAMES = {"type": "category", "dtick": 1, "title": ""}


def bars_and_radar(per_cent: pd.DataFrame, measure: str) -> list[str]:
    """From a row a series and a column a category. A radar chart needs three columns."""
    named = per_cent.rename(index=_text, columns=_text).rename_axis(index="series", columns="category")
    points = named.melt(value_name=measure, ignore_index=False).reset_index()
    bars = px.bar(points, "category", measure, "series", barmode="group", range_y=[0, 100])
    radar = px.line_polar(points, measure, "category", "series", line_close=True)
    radius = {"range": [max(0, 5 * (np.nanmin(per_cent) // 5 - 1)), 100], "angle": 90, "tickangle": 90}
    radar.update_polars(radialaxis=radius, angularaxis_type="category")
    return [_html("", bars.update_xaxes(_NAMES)), *([_html("", radar)] if per_cent.shape[1] > 2 else [])]


def confusion(title: str, scores: Scores) -> str:
    """A class with no windows has no row."""
    names = [_text(each) for each in scores.model.labels]
    counts = pd.DataFrame(scores.confusion, names, names)
    shares = 100 * counts.div(counts.sum(axis=1), axis=0).dropna()
    figure = px.imshow(shares, zmin=0, zmax=100, color_continuous_scale="Blues", aspect="auto")
    figure.update_traces(
        text=shares.map(lambda each: f"{each:.0f}" if each >= 0.5 else ""),
        texttemplate="%{text}",
        hovertemplate="%{y} given %{x}: %{z:.1f}%<extra></extra>",
    )
    return _html(title, figure.update_layout(xaxis=_NAMES, yaxis=_NAMES, coloraxis_showscale=False))


def features(title: str, source: Batch, target: Batch, labels: Sequence[str]) -> str:
    """From each side's features (n, d) and classes. A few hundred of each are shown."""
    source = _thinned(source)
    rows, classes = source.joined(_thinned(target))
    projection = TSNE(perplexity=min(30, len(rows) // 3), max_iter=500, random_state=0)
    x, y = projection.fit_transform(rows.numpy()).T
    figure = px.scatter(x=x, y=y, color=[_text(labels[each]) for each in classes], render_mode="svg")
    for trace, label in zip(figure.data, dict.fromkeys(classes.tolist()), strict=True):
        from_source = np.flatnonzero(classes == label) < len(source.labels)
        trace.marker.symbol = np.where(from_source, "circle-open", "x")
    return _html(title, figure.update_xaxes(visible=False).update_yaxes(visible=False))


def curves(
    title: str, named: Mapping[str, Sequence[float]], axis: str = "schedule done (%)", end: float = 100
) -> str:
    """Each runs from 0 to `end`, however many points it has."""
    lines = [
        Scatter(name=name, x=np.linspace(0, end, len(y)), y=y, line_width=1) for name, y in named.items()
    ]
    return _html(title, Figure(lines).update_layout(xaxis_title=axis, showlegend=True))


def _thinned(batch: Batch) -> Batch:
    """About as many of each class, taken evenly through its rows."""
    classes = batch.labels.unique()
    rows = [torch.where(batch.labels == each)[0] for each in classes]
    kept = torch.cat([each[:: -(-len(each) * len(classes) // POINTS_A_SIDE)] for each in rows])
    return Batch(batch.inputs[kept], batch.labels[kept])


def _text(label: str) -> str:
    return escape(label, quote=False)


def _html(title: str, figure: Figure) -> str:
    margin = {"l": 50, "r": 20, "t": 50, "b": 40}
    figure.update_layout(
        template="plotly_white", title=_text(title), legend_title="", height=400, margin=margin
    )
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config={"displaylogo": False}))
