"""Loads each provider as the server will, short of starting it.

The arguments are the plan, and a file that gets one line of JSON for each
provider. A provider that crashes Python is the first one without a line.
"""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import importlib
import json
import os
import re
import sys
import traceback
from pathlib import Path
from typing import Any

TEMPLATE = re.compile(r"\$\{env\.([A-Z0-9_]+)(?::([=+])([^}]*))?\}")
MEND_CONFIG = "Correct the provider's config under externalProviders."


class SpecError(Exception):
    """The provider imports, and the server still could not use it. The arguments are the cause and the resolution."""


def choose(specs: list[Any], declared_type: str, declared_api: str) -> Any:
    """Picks from a list the spec that the metadata means, even if the metadata has the type wrong."""
    of_type = [spec for spec in specs if spec.provider_type == declared_type]
    of_api = [spec for spec in specs if api_name(spec.api) == declared_api]
    for candidates in (of_type[-1:], of_api, specs):
        if len(candidates) == 1:
            return candidates[0]
    raise SpecError(
        f"get_provider_spec() returns {[spec.provider_type for spec in specs]}, and none is {declared_type}",
        "Set providerType in lls-provider-spec.yaml to one of them, and rebuild the image.",
    )


def api_name(api: Any) -> str:
    return str(getattr(api, "value", api))


def substitute(template: re.Match[str]) -> str:
    name, operator, operand = template.groups()
    value = os.environ.get(name, "")
    if operator is None and not value:
        raise SpecError(f"its config needs the variable {name}, which is not set", "Set it, or give a default.")
    text = (operand if value else "") if operator == "+" else value or operand or ""
    return os.path.expanduser(text)  # noqa: PTH111 - Path would change a value that is no path, such as a URL.


def expand(value: Any) -> Any:
    """Replaces templates as the server does, which also reads what they give as a number, a boolean or None."""
    if isinstance(value, dict):
        return {key: expand(item) for key, item in value.items()}
    if isinstance(value, list):
        return [expand(item) for item in value]
    if not isinstance(value, str) or not TEMPLATE.search(value):
        return value
    text = TEMPLATE.sub(substitute, value)
    for number in (int, float):
        with contextlib.suppress(ValueError):
            return number(text)
    return {"": None, "true": True, "false": False}.get(text.lower(), text)


def unknown_keys(config_class: Any, config: dict[str, Any]) -> str:
    """Names the keys that the class has no field for, each with the field that it may mean."""
    fields = getattr(config_class, "model_fields", None)
    if fields is not None:
        known = [*fields, *(field.alias for field in fields.values() if field.alias)]
    elif dataclasses.is_dataclass(config_class):
        known = [field.name for field in dataclasses.fields(config_class)]
    else:
        return ""
    return ", ".join(
        repr(key) + "".join(f" (did you mean {close!r}?)" for close in difflib.get_close_matches(key, known, 1))
        for key in config
        if key not in known
    )


def build_config(config_class: Any, config: dict[str, Any]) -> str:
    """Builds the config as the server will, and returns the keys that are silently dropped."""
    config, unknown = expand(config), unknown_keys(config_class, config)
    try:
        built = config_class(**config)
    except (TypeError, ValueError) as error:
        # Pydantic's own text would show the values, which may come from Secrets.
        details: list[Any] = getattr(error, "errors", list)()
        reasons = [f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}" for detail in details] or [str(error)]
        if unknown:
            reasons.append(f"it has no field {unknown}")
        raise SpecError("\n".join([f"{config_class.__name__} refuses its config", *reasons]), MEND_CONFIG) from error
    return "" if getattr(built, "model_extra", None) is not None else unknown


def load(provider: dict[str, str], config: dict[str, Any], absent_apis: list[str]) -> dict[str, str]:
    spec = importlib.import_module(provider["module"] + ".provider").get_provider_spec()
    if isinstance(spec, list):
        spec = choose(spec, provider["type"], provider["api"])
    if missing := [
        name for name in ("api", "provider_type", "module", "config_class") if not getattr(spec, name, None)
    ]:
        raise SpecError(
            f"get_provider_spec() returns a {type(spec).__name__} with no {', '.join(missing)}",
            "Return an InlineProviderSpec or a RemoteProviderSpec that sets them, and rebuild the image.",
        )

    remote = any(base.__name__ == "RemoteProviderSpec" for base in type(spec).__mro__)
    factories = ["get_adapter_impl"] if remote else ["get_provider_impl"]
    if not any(base.__name__ == "ProviderSpec" for base in type(spec).__mro__):
        factories.append("get_adapter_impl")  # Only the server's own classes say which of the two it will call.
    implementation = importlib.import_module(spec.module)
    if not any(callable(getattr(implementation, name, None)) for name in factories):
        raise SpecError(
            f"the module {spec.module} has no function {factories[0]}",
            "Define the function that the server calls to make the provider, and rebuild the image.",
        )
    config_module, _, config_class = spec.config_class.rpartition(".")
    ignored = build_config(getattr(importlib.import_module(config_module), config_class), config)

    if absent := [api for api in map(api_name, getattr(spec, "api_dependencies", [])) if api in absent_apis]:
        raise SpecError(
            f"it depends on {', '.join(absent)}, for which the server's config has no provider",
            "Add a provider for each, under externalProviders or in the config.",
        )
    return {"type": str(spec.provider_type), "api": api_name(spec.api), "ignored": ignored}


def main() -> None:
    # The server will not have this folder on its path.
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != Path(__file__).resolve().parent]
    plan = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    with Path(sys.argv[2]).open("w") as results:
        for provider in plan["providers"]:
            try:
                result = load(provider, plan["providerConfigs"][provider["id"]] or {}, plan["absentAPIs"])
            except SpecError as error:
                result = {"error": error.args[0], "resolution": error.args[1]}
            except (Exception, SystemExit) as error:  # noqa: BLE001 - a provider may raise anything
                traceback.print_exc()
                place = traceback.extract_tb(error.__traceback__)[-1]
                result = {"error": f"{type(error).__name__}: {error}\nin {place.filename}, line {place.lineno}"}
            print(json.dumps(result), file=results, flush=True)
    # A thread that a provider started on import would keep the process alive.
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
