"""One series as a plotly figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from offbeat.core.errors import InputError
from offbeat.core.escaping import for_plotly
from offbeat.core.phrases import listed
from offbeat.engine.detection import Checked
from offbeat.report import axis, channel_map, wording
from offbeat.report.lines import COLOURS, MOST_CHANNELS, Line, Lines
from offbeat.run.findings import Findings

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

MOST_SHADED = 200
POINTS = 10_000
MAP_CELLS = 240
PANEL_PIXELS, MAP_ROW_PIXELS, GAP_PIXELS = 120, 13, 34


def plot(findings: Findings, series_id: str | None = None, channels: Sequence[str] | None = None) -> "Figure":
    from plotly.subplots import make_subplots

    checked = _chosen_series(findings, series_id)
    series, unchecked = checked.series, wording.unchecked_channels(findings, checked.series)
    ranked = sorted(zip(checked.incidents, checked.spans, strict=True), key=lambda pair: -pair[0].severity)
    ranked = ranked[:MOST_SHADED]
    blamed = [series.channels.index(name) for incident, _ in ranked for name in incident.channels[:1]]
    heatmap = None
    if channels is not None:
        columns = [_column(name, series.channels) for name in channels]
    elif len(series.channels) <= MOST_CHANNELS:
        columns = list(range(len(series.channels)))
    else:
        whole = channel_map.build(checked, unchecked, MAP_CELLS)
        order = channel_map.by_interest(whole.codes, blamed)
        columns, heatmap = sorted(order[:MOST_CHANNELS]), _heatmap(checked, whole, order)

    heights = [MAP_ROW_PIXELS * len(heatmap["y"])] if heatmap else []
    first_row = len(heights) + 1
    heights += [PANEL_PIXELS] * (len(columns) + 1)
    inner = sum(heights) + GAP_PIXELS * (len(heights) - 1)
    figure = make_subplots(
        len(heights), 1, shared_xaxes=True, row_heights=heights, vertical_spacing=GAP_PIXELS / inner
    )

    spans = [span for _, span in ranked]
    lines = Lines(checked, POINTS, POINTS // max(5, len(spans)))
    panels: list[tuple[str | None, Line]] = [
        (series.channels[c], lines.channel(c, spans, series.channels[c] not in unchecked)) for c in columns
    ]
    panels.append((None, lines.score(spans)))
    shapes = []
    for row, (name, line) in enumerate(panels, first_row):
        label = "score" if name is None else for_plotly(name)
        style = {"width": 1.1, "color": COLOURS["score" if name is None else "line"]}
        x = axis.as_plotted(line.x, series)
        figure.add_scatter(
            x=x, y=line.y, name=label, mode="lines", line=style, showlegend=False, row=row, col=1
        )
        _label(figure, label + line.remark, row)
        shaded = [(blank, "missing") for blank in line.blanks]
        shaded += [(axis.shading(i, series), "incident") for i, _ in ranked if name in (None, *i.channels)]
        shapes += [_shade(axis.as_plotted(ends, series), colour, row) for ends, colour in shaded]
    _add_expected(figure, [line for _, line in panels], first_row)
    if heatmap:
        figure.add_heatmap(**heatmap, row=1, col=1)
        _label(figure, "departure from expected, in each channel's typical units", 1)
        names = heatmap["customdata"][:, 0].tolist()
        ticks = {"tickvals": heatmap["y"], "ticktext": names, "tickfont_size": 10}
        figure.update_yaxes(
            **ticks, autorange="reversed", fixedrange=True, showgrid=False, zeroline=False, row=1
        )

    top = 70 if series.id else 35
    figure.update_xaxes(title_text=axis.title(series), row=len(heights))
    return figure.update_layout(
        shapes=shapes,
        title_text=series.id and for_plotly(series.id),
        template="plotly_white",
        height=inner + top + 55,
        margin={"l": 60, "r": 20, "t": top, "b": 55},
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        hovermode="closest" if heatmap else "x",
    )


def _add_expected(figure: "Figure", lines: list[Line], first_row: int) -> None:
    """Behind the observed lines, with one entry in the legend that hides them all."""
    style = {"mode": "lines", "line": {"width": 1.8, "color": COLOURS["expected"]}, "zorder": -1}
    style |= {"name": "expected", "legendgroup": "expected"}
    for index, line in enumerate(lines):
        if line.baseline is not None:
            is_first = len(figure.data) == len(lines)
            x = figure.data[index].x
            figure.add_scatter(
                x=x, y=line.baseline[0], showlegend=is_first, **style, row=first_row + index, col=1
            )


def _heatmap(checked: Checked, whole: channel_map.ChannelMap, order: list[int]) -> dict[str, Any]:
    most, key = channel_map.MOST_ROWS, channel_map.KEY
    own = sorted(order if len(order) <= most else order[: most - 1])
    names, codes = [for_plotly(checked.series.channels[c]) for c in own], whole.codes[own]
    if rest := order[len(own) :]:
        names.append(f"{len(rest):,} others")
        codes = np.r_[codes, channel_map.pooled(whole.codes[rest], np.array([0]))]
    # The colour bar runs from far below to far above, and then to missing data.
    along = [*range(len(key) - 2, 2, -2), 0, *range(4, len(key), 2), 1, 2]
    levels = channel_map.LEVELS
    ticks = [*(f"-{n}" for n in levels[::-1]), "0", *(f"+{n}" for n in levels), "some missing", "no data"]
    return {
        "x": axis.as_plotted(whole.edges, checked.series),
        "y": list(range(len(names))),
        "z": np.argsort(along).astype(np.int8)[codes],
        "zmin": -0.5,
        "zmax": len(key) - 0.5,
        "colorscale": [
            [(at + end) / len(key), key[code][1]] for at, code in enumerate(along) for end in (0, 1)
        ],
        "colorbar": {
            "tickvals": list(range(len(key))),
            "ticktext": ticks,
            "tickfont_size": 10,
            "thickness": 10,
        }
        | {"lenmode": "pixels", "len": 170, "y": 1, "yanchor": "top", "ypad": 0},
        "customdata": np.repeat(np.array(names)[:, None], codes.shape[1], axis=1),
        "hovertemplate": "%{customdata}<br>%{x}<extra></extra>",
        "ygap": 1,
    }


def _label(figure: "Figure", text: str, row: int) -> None:
    place = {
        "xref": "paper",
        "x": 0,
        "yref": f"y{row if row > 1 else ''} domain",
        "y": 1,
        "yanchor": "bottom",
    }
    figure.add_annotation(text=text, showarrow=False, **place)


def _shade(ends: Any, colour: str, row: int) -> dict[str, Any]:
    suffix, (start, end) = row if row > 1 else "", np.asarray(ends).tolist()
    place = {"xref": f"x{suffix}", "x0": start, "x1": end, "yref": f"y{suffix} domain", "y0": 0, "y1": 1}
    return place | {
        "fillcolor": COLOURS[colour],
        "opacity": 0.25 if colour == "incident" else 0.7,
        "line": {"width": 2 if colour == "incident" else 0, "color": COLOURS[colour]},
        "layer": "below",
    }


def _column(name: str, channels: list[str]) -> int:
    if name not in channels:
        raise InputError(f"There is no channel {name!r}; choose from {listed(channels, 20)}.")
    return channels.index(name)


def _chosen_series(findings: Findings, series_id: str | None) -> Checked:
    if series_id is None:
        return max(findings.checked, key=wording.worst_severity)
    for one in findings.checked:
        if one.series.id == str(series_id):
            return one
    ids = [summary.id for summary in findings.summaries]
    advice = "this data has no ids, so leave it out" if None in ids else f"choose from {listed(ids, 20)}"
    raise InputError(f"No series {series_id!r} was checked; {advice}.")
