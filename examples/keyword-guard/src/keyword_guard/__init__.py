"""A safety shield that refuses messages with any of a list of words."""

import re
import uuid
from dataclasses import dataclass, field
from typing import Any

from llama_stack_api import (
    ModerationObject,
    ModerationObjectResults,
    RunModerationRequest,
    RunShieldRequest,
    RunShieldResponse,
    SafetyViolation,
    Shield,
    ViolationLevel,
)


@dataclass
class Config:
    """The provider's `config` in the LlamaStackDistribution."""

    words: list[str] = field(default_factory=list)
    message: str = "I can't help with that."


class KeywordGuard:
    """Implements the server's Safety protocol."""

    def __init__(self, config: Config) -> None:
        self.config = config

    async def shutdown(self) -> None:
        """There is nothing to release."""

    async def register_shield(self, shield: Shield) -> None:
        """Every shield uses the same words."""

    async def unregister_shield(self, identifier: str) -> None:
        """Nothing is kept for a shield."""

    async def run_shield(self, request: RunShieldRequest) -> RunShieldResponse:
        found = self.find("\n".join(text_of(message.content) for message in request.messages))
        if not found:
            return RunShieldResponse(violation=None)
        violation = SafetyViolation(
            violation_level=ViolationLevel.ERROR, user_message=self.config.message, metadata={"words": found}
        )
        return RunShieldResponse(violation=violation)

    async def run_moderation(self, request: RunModerationRequest) -> ModerationObject:
        texts = request.input if isinstance(request.input, list) else [request.input]
        results = [
            ModerationObjectResults(flagged=bool(found), user_message=self.config.message if found else None)
            for found in map(self.find, texts)
        ]
        return ModerationObject(id=f"modr-{uuid.uuid4()}", model=request.model or "keyword-guard", results=results)

    def find(self, text: str) -> list[str]:
        return [
            word for word in self.config.words if re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
        ]


def text_of(content: Any) -> str:
    """Returns the text of a message, whose content is a string or a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(getattr(part, "text", "") for part in content or [])


async def get_provider_impl(config: Config, _dependencies: dict[Any, Any]) -> KeywordGuard:
    return KeywordGuard(config)
