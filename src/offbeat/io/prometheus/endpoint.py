"""A server's address and credentials, as Prometheus and Alertmanager both take them."""

import base64
import os
import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING

from offbeat.core.errors import InputError
from offbeat.core.secrets import from_environment, hidden

if TYPE_CHECKING:
    import httpx

_SECONDS_TO_CONNECT = 10
_SHORTEST_SECRET = 6
"""Hiding a shorter header, such as a tenant's number, would only garble messages."""


class Endpoint:
    """`wanted` says how to give the address. `variable` may hold a token. A header is "Name: value"."""

    def __init__(self, url: str, wanted: str, variable: str, headers: Iterable[str], seconds: float) -> None:
        import httpx

        url = from_environment(url)
        try:
            given = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL:
            given = httpx.URL()
        if given.scheme not in ("http", "https") or not given.host:
            raise InputError(f"Give {wanted}.")
        self.address, self.parameters = public(given), given.params
        """Without a password or parameters, so it can be shown."""
        if given.path.rstrip("/").endswith(("/graph", "/query")):  # those that only say what a page shows
            pairs = (pair for pair in given.params.multi_items() if not re.match(r"g\d+\.", pair[0]))
            self.parameters = httpx.QueryParams(tuple(pairs))
        credentials = _credentials(given, variable)
        self.secrets = [secret for secret in (credentials.partition(" ")[2], given.password) if secret]
        sent = httpx.Headers({"Authorization": credentials} if credentials else {})
        for header in headers:
            values: list[str] = []
            name, _, value = (part.strip() for part in from_environment(header, values).partition(":"))
            if not (re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)):
                raise InputError("Give an HTTP header as 'Name: value', in ASCII on one line.")
            sent[name] = value
            self.secrets += [one for one in (value, *values) if len(one) >= _SHORTEST_SECRET]
        self.http = httpx.Client(
            headers=sent,
            timeout=httpx.Timeout(seconds, connect=_SECONDS_TO_CONNECT),
            follow_redirects=False,  # the credentials are for this server alone
        )

    def hidden(self, text: str) -> str:
        return hidden(text, self.secrets)

    def reply(self, response: "httpx.Response") -> str:
        """The status, and what the server said if that is plain text."""
        status, text = f"{response.status_code} {response.reason_phrase}".strip(), response.text.strip()
        if response.is_success or not text or text.startswith("<") or text in status:
            return status
        text = self.hidden(text.replace("\\/", "/"))  # JSON may spell a secret's slashes so
        return f"{status}: {textwrap.shorten(text, 200, placeholder='...')}"


def public(url: "httpx.URL") -> str:
    """The server's root, also from the address of its API or of its page for queries."""
    root = str(url.copy_with(userinfo=b"", query=None, fragment=None))
    tail = r"/api/v1(/query(_range)?)?|/api/v2(/alerts)?|/graph|/query|/vmui"
    return re.sub(rf"(?<!/)({tail})?/*$", "", root, count=1)


def _credentials(url: "httpx.URL", variable: str) -> str:
    if url.userinfo:
        return f"Basic {base64.b64encode(f'{url.username}:{url.password}'.encode()).decode()}"
    token = os.environ.get(variable, "").strip().removeprefix("Bearer ")
    if not re.fullmatch(r"[!-~]*", token):
        raise InputError(f"{variable} holds spaces or unusual characters; set it to the token alone.")
    return token and f"Bearer {token}"
