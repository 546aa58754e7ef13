"""Range queries against a server: split at its limits, retried, and with its credentials kept secret."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Self

from offbeat.core.errors import InputError, OffbeatError
from offbeat.io import limits
from offbeat.io.prometheus.endpoint import Endpoint, public
from offbeat.io.prometheus.response import RefusedError, Samples, is_response, parse

if TYPE_CHECKING:
    import httpx

TOKEN_VARIABLE = "OFFBEAT_PROMETHEUS_TOKEN"
MOST_POINTS = 11_000
"""What Prometheus returns of a series in one answer."""
PAUSES = (0.5, 2.0, 5.0)
"""The seconds before each new try."""

_TRANSIENT = (408, 429, 500, 502, 503, 504)
_LONGEST_PAUSE = 60
_LONGEST_GET = 2000  # proxies refuse long addresses, and some refuse POST
_SECONDS_TO_ANSWER = 130  # the server's own limit is two minutes
_TOO_MUCH = re.compile(r"too many samples|exceeded maximum resolution|time range exceeds the limit")


class UnavailableError(OffbeatError):
    """The server did not answer, and may later."""


class Server:
    """A Prometheus server, or another with its query API. Close it, or use it in a `with`."""

    def __init__(self, url: str, pauses: tuple[float, ...] = PAUSES, headers: Iterable[str] = ()) -> None:
        wanted = "Prometheus's address like http://localhost:9090"
        self._endpoint = endpoint = Endpoint(url, wanted, TOKEN_VARIABLE, headers, _SECONDS_TO_ANSWER)
        self.address, self._parameters, self._pauses = endpoint.address, endpoint.parameters, pauses
        self._http, self._hidden = endpoint.http, endpoint.hidden

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def query_range(self, query: str, start: int, end: int, step: int) -> Samples:
        """The samples at `start`, `start + step` and so on up to `end`, all in milliseconds; perhaps none."""
        parts, count, times = [], 0, range(start, end + 1, step)
        for first in range(0, len(times), MOST_POINTS):
            for part in self._in_parts(query, times[first : first + MOST_POINTS]):
                parts.append(part)
                count += sum(len(trace.times) for trace in part.traces.values())
                limits.check_shape(count, 2)
        traces = (trace for part in parts for trace in part.traces.values())
        notes = (note for part in parts for note in part.notes)
        return Samples.joined(traces, notes, times[-1] if times else None)

    def _in_parts(self, query: str, times: range) -> Iterator[Samples]:
        """A range that is too much for the server is asked for in halves."""
        try:
            yield self._ask(query, times)
        except RefusedError as error:
            if len(times) < 2 or not _TOO_MUCH.search(str(error)):
                raise
            yield from self._in_parts(query, times[: len(times) // 2])
            yield from self._in_parts(query, times[len(times) // 2 :])

    def _ask(self, query: str, times: range) -> Samples:
        import httpx

        seconds = {"start": times[0], "end": times[-1], "step": times.step}
        fields = {"query": query} | {name: f"{ms / 1000:.3f}" for name, ms in seconds.items()}
        pauses = iter(self._pauses)
        while True:
            asked_to_wait, partial = 0, None
            try:
                response = self._send(fields)
            except httpx.RequestError as error:
                why = str(error) or type(error).__name__
                if "CERTIFICATE_VERIFY_FAILED" in why:
                    raise InputError(
                        f"{self.address} has an untrusted certificate; set SSL_CERT_FILE to its issuer's."
                    ) from None
            else:
                if response.status_code not in _TRANSIENT:
                    samples = self._samples(response)
                    if not (partial := samples.partial):
                        return samples
                why = self._complaint(response)
                if (after := response.headers.get("Retry-After", "")).isdecimal():
                    asked_to_wait = min(int(after), _LONGEST_PAUSE)
            if (pause := next(pauses, None)) is None:
                silent = f"No answer from {self.address} ({why}); check the address, or try later."
                raise UnavailableError(self._hidden(partial or silent))
            time.sleep(max(pause, asked_to_wait))

    def _send(self, fields: dict[str, str]) -> "httpx.Response":
        url = f"{self.address}/api/v1/query_range"
        if len(fields["query"]) > _LONGEST_GET:
            return self._http.post(url, params=self._parameters, data=fields)
        return self._http.get(url, params=self._parameters.merge(fields))

    def _samples(self, response: "httpx.Response") -> Samples:
        if response.is_redirect:
            target = public(response.next_request.url) if response.next_request else "another address"
            problem = f"redirects to {target}; if that is your Prometheus, give its address"
        elif response.status_code in (401, 403):
            advice = f"put a token in {TOKEN_VARIABLE}, or give --http-header"
            advice = "check the credentials" if self._endpoint.secrets else advice
            problem = f"refused access ({self._complaint(response)}); {advice}"
        elif not is_response(response.content):
            problem = (
                f"did not answer as Prometheus does ({self._endpoint.reply(response)}); check the address"
            )
        else:
            return parse(response.content, self.address, self._hidden)
        raise InputError(self._hidden(f"{self.address} {problem}."))

    def _complaint(self, response: "httpx.Response") -> str:
        try:
            parse(response.content, self.address, self._hidden)
        except RefusedError as error:
            return f"{response.status_code} {response.reason_phrase}; {error}"
        except InputError:
            pass
        return self._endpoint.reply(response)
