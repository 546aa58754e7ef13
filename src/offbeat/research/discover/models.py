"""Language models, behind one call from a prompt to text."""

import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from offbeat.core.errors import InputError, OffbeatError
from offbeat.core.extras import needs_extra

_MOST_ATTEMPTS = 8
_LONGEST_WAIT = 900
_SECONDS_FOR_A_REPLY = 1800
_PASSING_STATUSES = (408, 409, 429)
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|prompt is too long|request too large", re.IGNORECASE
)
_NO_KEY = "none"
# Anthropic names an error's type where OpenRouter gives a status. Any other type may pass.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
}


class Reply(NamedTuple):
    text: str
    problem: str | None
    """CutOff or Refused."""
    tokens: int
    """In and out, or 0 if the server does not count them."""


class ModelError(OffbeatError):
    """The server cannot be used as things stand."""


class PromptTooLongError(ModelError):
    pass


class OutOfTimeError(ModelError):
    pass


class LanguageModel(ABC):
    """Retries are made here and not in the SDKs, whose waits are silent and know no deadline."""

    _sdk: Any
    _client: Any
    _KEY: str

    def __init__(self, name: str) -> None:
        self.name = name
        self._has_answered = False

    @abstractmethod
    def _request(self, system: str, prompt: str, max_tokens: int, seconds: float) -> Reply: ...

    def ask(
        self, system: str, prompt: str, max_tokens: int, deadline: float, say: Callable[[str], None]
    ) -> Reply:
        """`deadline` is on the monotonic clock, and `say` is told of each wait."""
        for attempt in range(_MOST_ATTEMPTS):
            wait = min(60.0, 2.0**attempt)
            try:
                seconds = min(_SECONDS_FOR_A_REPLY, max(0.01, deadline - time.monotonic()))
                reply = self._request(system, prompt, max_tokens, seconds)
                self._has_answered = True
                return reply._replace(text=self._without_keys(reply.text))
            except self._sdk.APIStatusError as error:
                self._has_answered, trouble = True, self._passing_trouble(error)
                asked = error.response.headers.get("retry-after", "")
                wait = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else wait
            except (self._sdk.APIConnectionError, ConnectionError):
                trouble = "The model's server cannot be reached or does not answer"
                if attempt >= 2 and not self._has_answered and time.monotonic() < deadline:
                    raise ModelError(f"{trouble}; check --base-url and the network.") from None
            except (AttributeError, IndexError, TypeError, ValueError):
                raise ModelError(
                    "The server's answer is not a model's reply; check --base-url and --api."
                ) from None
            if time.monotonic() + wait >= deadline:
                raise OutOfTimeError("No reply could come in the time left.")
            if wait > _LONGEST_WAIT or attempt + 1 == _MOST_ATTEMPTS:
                break
            say(f"{trouble}; trying again in {wait:g} s.")
            time.sleep(wait)
        raise ModelError(f"{trouble}; run the same command later, and the search goes on.")

    def _passing_trouble(self, error: Any) -> str:
        """What to say of a status that may pass. Any other is raised."""
        status, said = error.status_code, self._without_keys(error.message)[:400]
        status = _status_within(error.body) if status < 300 else status
        # OpenAI also answers 429 when there is no credit, and when one request exceeds the rate limit.
        if status == 413 or (status in (400, 422, 429, 500) and _TOO_LONG.search(said)):
            raise PromptTooLongError(f"The prompt is too long for the model ({said}); lower --context.")
        if (status in _PASSING_STATUSES or status >= 500) and "insufficient_quota" not in error.message:
            return "The rate limit is reached" if status == 429 else f"The model's server answered {status}"
        advice = {401: f"check {self._KEY}", 404: "check --model and --base-url"}.get(status, "mend that")
        raise ModelError(f"The model's server refused ({said}); {advice}, and run the same command to go on.")

    def _body(self, response: Any) -> Any:
        """A server that has sent 200 and then fails can only say so in the body, as OpenRouter does."""
        body = json.loads(response.read())
        for part in body, *(body.get("choices") or ()):
            if part.get("error") or part.get("finish_reason") == "error":
                failure = {"error": part.get("error")}
                raise self._sdk.APIStatusError(str(failure), response=response, body=failure)
        return body

    def _without_keys(self, text: str) -> str:
        for key in self._client.api_key, getattr(self._client, "auth_token", None):
            text = text.replace(key, "[key]") if key and len(key) >= 8 else text
        return text.encode(errors="replace").decode()  # JSON can carry half a character

    def _key(self, base_url: str | None) -> str:
        """A server of the user's own may need none."""
        key = os.environ.get(self._KEY, "").strip()
        if not key and not base_url:
            raise InputError(f"Set {self._KEY}, or give the --base-url of a server that needs no key.")
        return key or _NO_KEY


class OpenAIModel(LanguageModel):
    _KEY = "OPENAI_API_KEY"

    def __init__(self, name: str, base_url: str | None) -> None:
        super().__init__(name)
        with needs_extra("discover", "discover run"):
            import openai
        base_url = base_url or os.environ.get("OPENAI_BASE_URL")
        self._sdk = openai
        self._client = openai.OpenAI(api_key=self._key(base_url), base_url=base_url, max_retries=0)
        # Some compatible servers ignore the newer name, and OpenAI's reasoning models reject the older.
        self._limit = "max_tokens" if base_url else "max_completion_tokens"

    def _request(self, system: str, prompt: str, max_tokens: int, seconds: float) -> Reply:
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        try:
            raw = self._client.chat.completions.with_raw_response.create(
                model=self.name, messages=messages, timeout=seconds, **{self._limit: max_tokens}
            )
        except self._sdk.BadRequestError as error:
            if self._limit != "max_tokens" or "max_completion_tokens" not in error.message:
                raise
            self._limit = "max_completion_tokens"
            return self._request(system, prompt, max_tokens, seconds)
        self._body(raw.http_response)
        answer = raw.parse()
        choice = answer.choices[0]
        problem = {"length": "CutOff", "content_filter": "Refused"}.get(choice.finish_reason)
        tokens = answer.usage.total_tokens if answer.usage else 0
        return Reply(choice.message.content or "", "Refused" if choice.message.refusal else problem, tokens)


class AnthropicModel(LanguageModel):
    _KEY = "ANTHROPIC_API_KEY"
    _PROBLEMS = (
        ("max_tokens", "CutOff"),
        ("model_context_window_exceeded", "CutOff"),
        ("refusal", "Refused"),
    )

    def __init__(self, name: str, base_url: str | None) -> None:
        super().__init__(name)
        with needs_extra("discover", "discover run"):
            import anthropic
        base_url = base_url or os.environ.get("ANTHROPIC_BASE_URL")
        self._sdk = anthropic
        self._client = anthropic.Anthropic(api_key=self._key(base_url), base_url=base_url, max_retries=0)

    def _request(self, system: str, prompt: str, max_tokens: int, seconds: float) -> Reply:
        messages, deadline = [{"role": "user", "content": prompt}], time.monotonic() + seconds
        # Streamed, since a connection that is silent throughout a long reply may be dropped.
        with self._client.messages.stream(
            model=self.name, system=system, messages=messages, max_tokens=max_tokens, timeout=seconds
        ) as stream:
            self._has_answered = True
            try:
                answer = self._message(stream, deadline)
            except Exception as error:
                if type(error).__module__.startswith("httpx"):  # older SDKs let these through
                    raise ConnectionError from None
                raise
        text = "".join(block.text for block in answer.content if block.type == "text")
        kinds = ("input", "cache_creation_input", "cache_read_input", "output")
        tokens = sum(getattr(answer.usage, f"{kind}_tokens", None) or 0 for kind in kinds)
        return Reply(text, dict(self._PROBLEMS).get(answer.stop_reason), tokens)

    def _message(self, stream: Any, deadline: float) -> Any:
        if "event-stream" not in stream.response.headers.get("content-type", ""):  # the SDK would skip it all
            return self._sdk.types.Message.construct(**self._body(stream.response))
        for event in stream:
            if event.type == "message_stop":
                return event.message
            if time.monotonic() >= deadline:  # the SDK's timeout is for each read
                break
        raise ConnectionError  # the SDK would pass half a reply for a whole one


def _status_within(body: Any) -> int:
    """The status that an error in a successful response stands for."""
    error = body.get("error") if isinstance(body, dict) else None
    if not isinstance(error, dict):
        return 500
    code = str(error.get("code"))
    return int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_OF_TYPE.get(str(error.get("type")), 500)


def connect(name: str, api: str | None, base_url: str | None) -> LanguageModel:
    """With no `api`, a Claude model at no other address means Anthropic's."""
    if base_url and not re.match(r"https?://[^/\s]", base_url):
        raise InputError("--base-url must be an address such as http://localhost:8080/v1.")
    is_anthropic = api == "anthropic" or (not api and not base_url and name.startswith("claude"))
    return (AnthropicModel if is_anthropic else OpenAIModel)(name, base_url)
