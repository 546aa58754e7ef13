"""Where alerts go: Alertmanager, and whatever Apprise can reach."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar, Protocol

from offbeat.core.errors import InputError
from offbeat.core.extras import needs_extra
from offbeat.core.secrets import from_environment
from offbeat.io.prometheus.endpoint import Endpoint

TOKEN_VARIABLE = "OFFBEAT_ALERTMANAGER_TOKEN"
LIFETIME = 3600
"""Alertmanager resolves an alert that is not sent again within so many seconds. That outlasts a restart."""
BRIEF = 45
"""An alert that ended before it could be sent fires for so long, which passes the default `group_wait`."""
MOST_LINES = 20


@dataclass(frozen=True)
class Alert:
    """An incident as it is sent. Its labels stay as they first were, since they are its identity."""

    query: str
    labels: dict[str, str]
    annotations: dict[str, str]
    began: float
    ended: float | None = None

    @property
    def key(self) -> str:
        return f"{self.query}/{self.labels['id']}"


class Receiver(Protocol):
    name: str
    """Holds no secret."""
    repeats: ClassVar[bool]
    """Whether it must be told again and again what is still open."""

    def send(self, alerts: list[Alert]) -> str | None:
        """What went wrong, if anything."""
        ...

    def close(self) -> None: ...


class Alertmanager:
    repeats: ClassVar[bool] = True

    def __init__(self, url: str) -> None:
        wanted = "Alertmanager's address like http://localhost:9093"
        self._endpoint = Endpoint(url, wanted, TOKEN_VARIABLE, (), 10)
        self.name = self._endpoint.address

    def send(self, alerts: list[Alert]) -> str | None:
        import httpx

        now, posted, unseen = time.time(), dict[str, Any](), set[str]()
        for alert in alerts:
            end = now + BRIEF if alert.key in unseen else alert.ended
            unseen |= set() if alert.ended else {alert.key}
            posted[alert.key] = {
                "labels": alert.labels,
                "annotations": alert.annotations,
                "startsAt": _iso(alert.began),
                "endsAt": _iso(max(end, alert.began) if alert.ended and end else now + LIFETIME),
            }
        endpoint = self._endpoint
        try:
            url, body = f"{self.name}/api/v2/alerts", list(posted.values())
            response = endpoint.http.post(url, params=endpoint.parameters, json=body)
        except httpx.RequestError as error:
            return endpoint.hidden(str(error) or type(error).__name__)
        return None if response.is_success else endpoint.reply(response)

    def close(self) -> None:
        self._endpoint.http.close()


class Notifier:
    repeats: ClassVar[bool] = False

    def __init__(self, url: str) -> None:
        with needs_extra("notify", "--notify"):
            import apprise

        self._apprise, url = apprise.Apprise(), from_environment(url)
        if not self._apprise.add(url):
            raise InputError("Apprise does not know that address; give one like slack://... or json://host.")
        self.name = f"{url.partition('://')[0]}://..."

    def send(self, alerts: list[Alert]) -> str | None:
        """One message for all, so that a storm is not a flood."""
        lines = [
            f"{'Resolved' if one.ended else 'Firing'}: {one.annotations['description']}" for one in alerts
        ]
        ended, rest = sum(bool(one.ended) for one in alerts), len(lines) - MOST_LINES
        counts = {"firing": len(alerts) - ended, "resolved": ended}
        is_sent = self._apprise.notify(
            title="offbeat: " + ", ".join(f"{count:,} {what}" for what, count in counts.items() if count),
            body="\n".join(lines[:MOST_LINES] + [f"There are {rest:,} more."] * (rest > 0)),
            notify_type="warning" if counts["firing"] else "success",
            body_format="text",
        )
        return None if is_sent else "Apprise could not send"

    def close(self) -> None:
        pass


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat()
