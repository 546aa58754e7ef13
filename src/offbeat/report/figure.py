"""One series as a plotly figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from offbeat.errors import InputError
from offbeat.pipeline import Checked, Findings
from offbeat.report import axis, thinning
from offbeat.report.escaping import for_plotly

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_CHANNELS = 6
MOST_SHADED = 200
POINTS = 10_000
COLOURS = {"line": "#2b62ad", "score": "#6b7686", "incident": "#d6452f", "grid": "#edf0f4", "text": "#1c2430"}


def worst_severity(checked: Checked) -> float:
    return max((incident.severity for incident in checked.incidents), default=0)


def plot(findings: Findings, series_id: str | None, channels: Sequence[str] | None) -> "Figure":
    from plotly.subplots import make_subplots

    checked = _chosen_series(findings, series_id)
    series = checked.series
    ranked = sorted(zip(checked.incidents, checked.spans, strict=True), key=lambda pair: -pair[0].severity)
    ranked = ranked[:MOST_SHADED]
    if channels is None:
        blamed = [name for incident, _ in ranked for name in incident.channels[:1]]
        shown = list(dict.fromkeys(blamed + series.channels))[:MOST_CHANNELS]
        channels = [name for name in series.channels if name in shown]
    for name in channels:
        if name not in series.channels:
            raise InputError(f"There is no channel {name!r}; choose from {', '.join(series.channels[:20])}.")

    def on_axis(x: Any) -> Any:
        return np.round(np.multiply(x, 1000)).astype("datetime64[us]") if axis.has_dates(series) else x

    columns = [series.channels.index(name) for name in channels]
    panels = [(series.channels[c], series.values[:, c], series.missing[:, c]) for c in columns]
    figure = make_subplots(len(panels) + 1, 1, shared_xaxes=True, vertical_spacing=0.25 / (len(panels) + 1))
    places, spans, shapes = axis.coordinates(series), [span for _, span in ranked], []
    for row, (name, values, missing) in enumerate([*panels, ("score", checked.scores, None)], start=1):
        x, y = thinning.line(places, values, missing, POINTS, spans, POINTS // max(5, len(spans)))
        is_score, suffix = missing is None, str(row) if row > 1 else ""
        style = {"width": 1.1, "color": COLOURS["score" if is_score else "line"]}
        figure.add_scatter(x=on_axis(x), y=y, name=for_plotly(name), mode="lines", line=style, row=row, col=1)
        label = {"xref": "paper", "x": 0, "yref": f"y{suffix} domain", "y": 1, "yanchor": "bottom"}
        figure.add_annotation(text=for_plotly(name), showarrow=False, **label)
        for incident, _ in ranked:
            if is_score or name in incident.channels:
                start, end = np.asarray(on_axis(axis.shading(incident, series))).tolist()
                shapes.append(_shade(start, end, suffix))
    figure.update_xaxes(title_text=axis.title(series), row=len(panels) + 1, col=1)
    return figure.update_layout(
        shapes=shapes,
        title_text=series.id and for_plotly(series.id),
        template="plotly_white",
        height=100 + 150 * (len(panels) + 1),
        margin={"l": 60, "r": 20, "t": 70 if series.id else 35, "b": 40},
        showlegend=False,
        hovermode="x",
    )


def _shade(start: Any, end: Any, suffix: str) -> dict[str, Any]:
    colour = COLOURS["incident"]
    place = {"xref": f"x{suffix}", "x0": start, "x1": end, "yref": f"y{suffix} domain", "y0": 0, "y1": 1}
    return place | {
        "fillcolor": colour,
        "opacity": 0.25,
        "line": {"width": 2, "color": colour},
        "layer": "below",
    }


def _chosen_series(findings: Findings, series_id: str | None) -> Checked:
    if series_id is None:
        return max(findings.checked, key=worst_severity)
    by_id = {one.series.id: one for one in findings.checked}
    if str(series_id) not in by_id:
        known = ", ".join(map(str, list(by_id)[:20]))
        advice = "this data has no ids, so leave it out" if None in by_id else f"choose from {known}"
        raise InputError(f"No series {series_id!r} was checked; {advice}.")
    return by_id[str(series_id)]
