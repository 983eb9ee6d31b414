"""The app factory, and the few routes that the tests call."""

import email
import fnmatch
import json
import os
import urllib.request
import uuid
from types import SimpleNamespace
from typing import Any

from llama_stack.core.stack import Stack, Store, read_config

Answer = tuple[int, Any]


class App:
    """An ASGI application."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.stack = Stack(config)
        server = config.get("server") or {}
        self.route_policy = (server.get("auth") or {}).get("route_policy")
        self.quota = server.get("quota")
        if self.quota:
            self.requests = Store(config, self.quota["kvstore"]["backend"], "quota")

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return
        body, more = b"", True
        while more:
            message = await receive()
            body += message.get("body", b"")
            more = message.get("more_body", False)
        status, content = self.refusal(scope) or await self.answer(scope, body)
        await send({"type": "http.response.start", "status": status})
        await send(
            {
                "type": "http.response.body",
                "body": content if isinstance(content, bytes) else json.dumps(content, default=vars).encode(),
            }
        )

    def refusal(self, scope: dict[str, Any]) -> Answer | None:
        """Applies the quota and the route policy. Neither spares /v1/health."""
        if self.quota:
            client = scope["client"][0]
            count = self.requests.read().get(client, 0) + 1
            self.requests.put(client, count)
            if count > self.quota.get("anonymous_max_requests", 100):
                return 429, "Quota exceeded"
        if self.route_policy and not self.permits(scope["path"]):
            return 403, "Access denied"
        return None

    def permits(self, path: str) -> bool:
        for rule in self.route_policy:
            patterns = (rule.get("permit") or rule["forbid"])["paths"]
            if any(fnmatch.fnmatch(path, p) for p in ([patterns] if isinstance(patterns, str) else patterns)):
                return "permit" in rule
        return False

    async def answer(self, scope: dict[str, Any], body: bytes) -> Answer:
        stack, new_id = self.stack, uuid.uuid4().hex
        match scope["method"], *scope["path"].removeprefix("/v1/").split("/"):
            case "GET", "health":
                return 200, {"status": "OK"}
            case "GET", "providers":
                return 200, {"data": stack.providers}
            case "GET", "models":
                return 200, {"data": [{"id": model} for model in stack.models.read()]}
            case "POST", "conversations":
                stack.conversations.put(new_id, body)
                return 200, {"id": new_id}
            case "GET", "conversations", key if key in stack.conversations.read():
                return 200, {"id": key}
            case "POST", "files" if stack.uploads:
                (stack.uploads / new_id).write_bytes(uploaded_file(dict(scope["headers"])[b"content-type"], body))
                return 200, {"id": new_id}
            case "GET", "files", key, "content" if stack.uploads and (stack.uploads / key).is_file():
                return 200, (stack.uploads / key).read_bytes()
            case "POST", "chat", "completions":
                return self.complete(json.loads(body))
            case "POST", "safety", "run-shield":
                request = json.loads(body, object_hook=lambda fields: SimpleNamespace(**fields))
                module, config = stack.external[stack.shields[request.shield_id]]
                shield = await module.get_provider_impl(config, {})
                return 200, await shield.run_shield(request)
        return 404, "Not found"

    def complete(self, request: dict[str, Any]) -> Answer:
        provider, _, model = request["model"].partition("/")
        if provider not in self.stack.vllm_urls:
            return 404, "Model not found"
        body = json.dumps({**request, "model": model}).encode()
        with urllib.request.urlopen(self.stack.vllm_urls[provider] + "/chat/completions", body) as response:
            return 200, response.read()


def uploaded_file(content_type: bytes, body: bytes) -> Any:
    form = email.message_from_bytes(b"Content-Type: " + content_type + b"\r\n\r\n" + body)
    return next(part for part in form.walk() if part.get_filename()).get_payload(decode=True)


def create_app() -> App:
    return App(read_config(os.environ["LLAMA_STACK_CONFIG"]))
