"""Reads a config, and starts its providers and stores."""

import importlib
import importlib.metadata
import os
import re
import sqlite3
from pathlib import Path
from typing import Any

import yaml

TEMPLATE = re.compile(r"\$\{env\.(?P<name>[A-Z0-9_]+)(?::(?P<operator>[=+])(?P<operand>[^}]*))?\}")
VLLM_URL_KEY = "url" if importlib.metadata.version("llama-stack").startswith("0.3.") else "base_url"


def expand(template: re.Match[str]) -> str:
    value = os.environ.get(template["name"], "")
    if template["operator"] == "=":
        value = value or template["operand"]
    elif template["operator"] == "+":
        value = value and template["operand"]
    elif not value:
        raise ValueError(f"Environment variable '{template['name']}' not set or empty")
    return os.path.expanduser(value)  # noqa: PTH111 - Path would change a value that is no path, such as a URL.


def replace_env_vars(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: replace_env_vars(item) for key, item in value.items()}
    if isinstance(value, list):
        return [replace_env_vars(item) for item in value]
    if not isinstance(value, str) or not TEMPLATE.search(value):
        return value
    text = TEMPLATE.sub(expand, value)
    return int(text) if text.isdigit() else {"": None, "true": True, "false": False}.get(text.lower(), text)


def read_config(file_or_distribution: str) -> Any:
    file = Path(file_or_distribution)
    if not file.is_file():
        file = Path(__file__).parents[1] / "distributions" / file_or_distribution / "config.yaml"
    return replace_env_vars(yaml.safe_load(file.read_text()))


class Store:
    """A table of keys and values in the SQLite file of one of the config's backends."""

    def __init__(self, config: dict[str, Any], backend: str, table: str) -> None:
        file = Path(config["storage"]["backends"][backend]["db_path"]).expanduser()
        file.parent.mkdir(parents=True, exist_ok=True)
        self.table = table
        self.database = sqlite3.connect(file, autocommit=True, timeout=60)
        self.database.execute(f"CREATE TABLE IF NOT EXISTS {table} (key PRIMARY KEY, value)")

    def put(self, key: str, value: Any) -> None:
        self.database.execute(f"REPLACE INTO {self.table} VALUES (?, ?)", (key, value))

    def read(self) -> dict[str, Any]:
        return dict(self.database.execute(f"SELECT key, value FROM {self.table}"))


class Stack:
    """What a config describes, ready to be served."""

    def __init__(self, config: dict[str, Any]) -> None:
        folder = config.get("external_providers_dir")
        if folder and not Path(folder).is_dir():
            raise FileNotFoundError(f"External providers directory not found: {folder}")
        self.providers = [
            {**provider, "api": api}
            for api, providers in config["providers"].items()
            for provider in providers
            if provider["provider_id"] not in (None, "__disabled__")
        ]
        self.vllm_urls: dict[str, str] = {}
        self.external: dict[str, tuple[Any, Any]] = {}
        self.uploads: Path | None = None
        for provider in self.providers:
            self.start(provider, provider.get("config", {}))

        stores = config["storage"]["stores"]
        self.conversations = Store(config, stores["conversations"]["backend"], "conversations")
        # A model stays registered after it has left the config.
        self.models = Store(config, stores["metadata"]["backend"], "models")
        resources = config.get("registered_resources") or {}
        for model in resources.get("models") or []:
            if model["provider_id"]:
                self.models.put(f"{model['provider_id']}/{model['model_id']}", model["provider_id"])
        self.shields = {shield["shield_id"]: shield["provider_id"] for shield in resources.get("shields") or []}

    def start(self, provider: dict[str, Any], settings: dict[str, Any]) -> None:
        if provider.get("module"):
            spec = importlib.import_module(provider["module"] + ".provider").get_provider_spec()
            module, _, name = spec.config_class.rpartition(".")
            config = getattr(importlib.import_module(module), name)(**settings)
            self.external[provider["provider_id"]] = (importlib.import_module(spec.module), config)
        elif provider["provider_type"] == "remote::vllm":
            url = settings.get(VLLM_URL_KEY)
            if not url:
                raise ValueError("You must provide a URL to use vLLM.")
            if not url.startswith(("http://", "https://")):
                raise ValueError(f"Input should be a valid URL: {url}")
            self.vllm_urls[provider["provider_id"]] = url
        elif provider["provider_type"] == "inline::localfs":
            self.uploads = Path(settings["storage_dir"])
            self.uploads.mkdir(parents=True, exist_ok=True)
        else:
            raise ValueError(f"Provider `{provider['provider_type']}` is not available for API `{provider['api']}`")
