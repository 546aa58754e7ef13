"""Series from Prometheus: a range query, or its saved response."""

from offbeat.io.prometheus.client import TOKEN_VARIABLE, Server, UnavailableError
from offbeat.io.prometheus.query import Prometheus, milliseconds, take_query
from offbeat.io.prometheus.response import Samples, Trace, is_response, parse

__all__ = [
    "TOKEN_VARIABLE",
    "Prometheus",
    "Samples",
    "Server",
    "Trace",
    "UnavailableError",
    "is_response",
    "milliseconds",
    "parse",
    "take_query",
]
