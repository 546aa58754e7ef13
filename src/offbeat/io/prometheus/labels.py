"""A label set as the id of a series, and back."""

import json
import re
from collections.abc import Mapping

_TEXT = r'"(?:[^"\\]|\\.)*"'
_LABEL, _METRIC = r"[a-zA-Z_][a-zA-Z0-9_]*", r"[a-zA-Z_:][a-zA-Z0-9_:]*"


def selector(labels: Mapping[str, str]) -> str:
    """As PromQL writes it, so that it can be pasted into a query. Prometheus 3 quotes names with dots.

    >>> selector({"__name__": "up", "job": "api"}), selector({"__name__": "http.errors", "k8s.pod": "a"})
    ('up{job="api"}', '{"http.errors","k8s.pod"="a"}')
    """
    name = labels.get("__name__", "")
    inside = [
        f"{key if re.fullmatch(_LABEL, key) else _quoted(key)}={_quoted(text)}"
        for key, text in sorted(labels.items())
        if key != "__name__"
    ]
    if name and not re.fullmatch(_METRIC, name):
        name, inside = "", [_quoted(name), *inside]
    return name if name and not inside else f"{name}{{{','.join(inside)}}}"


def labels_of(id: str) -> dict[str, str]:
    """Those of a `selector`, but for the metric's name.

    >>> labels_of('{"http.errors",job="a,b=c","k8s.pod"="a"}')
    {'job': 'a,b=c', 'k8s.pod': 'a'}
    """
    pairs = re.findall(rf"({_LABEL}|{_TEXT})(?:=({_TEXT}))?", id.partition("{")[2])
    return {json.loads(key) if key[0] == '"' else key: json.loads(text) for key, text in pairs if text}


def beside(own: Mapping[str, str], ours: Mapping[str, str]) -> dict[str, str]:
    """A series' labels with offbeat's, in names that any server takes. Prometheus renames a clash alike.

    >>> beside({"k8s.pod": "a", "kind": "b"}, {"kind": "spike"})
    {'kind': 'spike', 'k8s_pod': 'a', 'exported_kind': 'b'}
    """
    labels = dict(ours)
    for key, text in own.items():
        name = re.sub(r"[^a-zA-Z0-9_]|^(?=\d)", "_", key) or "_"
        while name in labels or name.startswith("__"):
            name = f"exported_{name}"
        labels[name] = text
    return {name: text for name, text in labels.items() if text}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
