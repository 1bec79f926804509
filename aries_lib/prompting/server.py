"""Asking a model behind an OpenAI-compatible address."""

import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Event
from typing import Any
from urllib.parse import urlsplit

import openai

from aries_lib.errors import AriesError
from aries_lib.prompting.settings import KEY_VARIABLE

# The client waits as long as the server asks, or else up to eight seconds, so this outlasts a limit by the minute.
_RETRIES = 12
# Such a refusal is of one pair, and would come again on every try.
_REFUSALS_OF_A_PAIR = ("context_length_exceeded", "content_filter", "content_policy_violation")
# A placeholder such as "none" is no secret, and hiding it would garble the answers.
_SHORTEST_KEY = 8


def key_for(address: str) -> str:
    """OpenAI's own variable is often set for other work, so its key goes to OpenAI alone."""
    is_openai = urlsplit(address)[:2] == ("https", "api.openai.com")
    key = (os.environ.get(KEY_VARIABLE) or (os.environ.get("OPENAI_API_KEY", "") if is_openai else "")).strip()
    if not (key.isascii() and key.isprintable()):
        raise AriesError(f"The key has a character that no key has. Set {KEY_VARIABLE} again.")
    return key


class ServedModel:
    def __init__(self, name: str, address: str, answer_tokens: int, request: Mapping[str, Any], at_once: int) -> None:
        self._name, self._address, self._at_once = name, address, at_once
        options = {"temperature": 0, "max_tokens": answer_tokens, **request}
        self._options = {option: value for option, value in options.items() if value is not None}
        self._key = key_for(address)
        self._client = openai.OpenAI(base_url=address, api_key=self._key or "none", max_retries=_RETRIES)
        self.identity: Any = [address, name, self._options]
        self.facts: dict[str, Any] = {}

    def answer(self, questions: Sequence[str], keep: Callable[[dict[str, str]], None]) -> None:
        """After a fault no new request starts, and the answers to those under way are still kept."""
        stopped = Event()

        def ask(question: str) -> None:
            if not stopped.is_set():
                try:
                    keep({question: self._ask(question)})
                except BaseException:
                    stopped.set()
                    raise

        with ThreadPoolExecutor(self._at_once) as pool:
            try:
                for request in as_completed([pool.submit(ask, question) for question in questions]):
                    request.result()
            finally:
                stopped.set()

    def _ask(self, question: str) -> str:
        try:
            reply = self._client.chat.completions.create(
                model=self._name, messages=[{"role": "user", "content": question}], extra_body=self._options
            )
            return self._without_key(reply.choices[0].message.content or "")
        except openai.APIError as error:
            if error.code in _REFUSALS_OF_A_PAIR:
                return f"(refused: {error.code})"
            fault = f"{self._without_key(error.message)[:300]} {_remedy(error)}"
        except (AttributeError, IndexError, TypeError, ValueError):
            fault = "The reply is no chat completion. Check the address, which usually ends in /v1."
        # Raised out here, it carries no trace of the client's error, which may quote the key.
        raise AriesError(f"{self._address}: {fault} The answers so far are kept, and the run will go on from them.")

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_KEY else text


def _remedy(error: openai.APIError) -> str:
    match error:
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return f"Put a valid key in the environment variable {KEY_VARIABLE}."
        case openai.NotFoundError():
            return "Check the model's name, and the address, which usually ends in /v1."
        case openai.RateLimitError():
            return "Check the account's quota, or lower requests_at_once."
        case openai.BadRequestError() | openai.UnprocessableEntityError():
            return "Check the model's name. If it refuses an option, change that under `request` in the prompt file."
    return "Check that the server is running."
