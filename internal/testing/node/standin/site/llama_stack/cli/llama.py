"""`llama stack run`. What it does besides naming the app factory is lost to whoever calls the factory directly."""

import argparse
import contextlib
import os
import ssl
from pathlib import Path
from typing import Any

import uvicorn
from llama_stack.core.stack import read_config


def tls_options(server: dict[str, Any]) -> dict[str, Any]:
    if not (server.get("tls_certfile") and server.get("tls_keyfile")):
        return {}
    options = {"ssl_certfile": server["tls_certfile"], "ssl_keyfile": server["tls_keyfile"]}
    if server.get("tls_cafile"):
        options |= {"ssl_ca_certs": server["tls_cafile"], "ssl_cert_reqs": ssl.CERT_REQUIRED}
    return options


def main() -> None:
    parser = argparse.ArgumentParser(prog="llama")
    parser.add_argument("group", choices=["stack"])
    parser.add_argument("command", choices=["run"])
    parser.add_argument("config")
    parser.add_argument("--port", type=int, default=os.environ.get("LLAMA_STACK_PORT", "8321"))
    args = parser.parse_args()

    config = read_config(args.config)
    if folder := config.get("external_providers_dir"):
        Path(folder).mkdir(parents=True, exist_ok=True)
    server = config.get("server") or {}
    workers = server.get("workers", 1)
    os.environ["LLAMA_STACK_CONFIG"] = args.config
    # uvicorn exits when the factory raises a TypeError, and the real server turns that into exit code 0.
    with contextlib.suppress(SystemExit):
        uvicorn.run(
            "llama_stack.core.server.server:create_app",
            factory=True,
            lifespan="off",
            host=server.get("host") or ("::" if workers > 1 else ""),
            port=args.port,
            workers=workers,
            **tls_options(server),
        )


if __name__ == "__main__":
    main()
