"""Installs a pod's external providers, and writes the config that the server reads.

It runs in the distribution image, after each provider's init container has
copied its wheels to the volume. Every run starts afresh, so it is safe to retry.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import importlib.util
import json
import os
import platform
import re
import shutil
import site
import subprocess
import sys
import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TERMINATION_LOG_BYTES = 4096
PREFLIGHT_SECONDS = 600


@dataclass(frozen=True)
class Provider:
    """An item of plan.json's providers."""

    id: str
    label: str
    folder: str
    package: str
    module: str
    type: str
    api: str


@dataclass
class Report(Exception):
    """An error or a warning, in the form that `precast status` reads."""

    headline: str
    providers: list[Provider]
    cause: str
    resolution: str

    def text(self, limit: int = sys.maxsize) -> str:
        """Returns one paragraph. A cause that is too long loses its start."""
        head = "\n".join([self.headline, *(f"Provider: {p.label}" for p in self.providers), "Cause: "])
        tail = f"\nResolution: {self.resolution}"
        cause = "\n  ".join(line for line in self.cause.splitlines() if line.strip()).encode(errors="replace")
        room = max(limit - len((head + tail).encode()), 200)
        return head + cause[-room:].decode(errors="ignore") + tail


class Installer:
    """Runs the distribution's own pip and Python over the shared volume."""

    def __init__(self, plan: dict[str, Any], volume: Path) -> None:
        self.plan = plan
        self.providers = [Provider(**provider) for provider in plan["providers"]]
        self.volume = volume
        self.target = volume / "python-packages"
        self.scratch = volume / "scratch"
        # The image's pip settings could name an index, or a place to install to.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        self.env.update(dict.fromkeys(["TMPDIR", "HOME", "HF_HOME", "XDG_CACHE_HOME"], str(self.scratch)))
        self.env.update(PYTHONUSERBASE=site.getuserbase(), PIP_CONFIG_FILE=os.devnull)
        # A dry run changes nothing, but a distro-managed Python refuses it all the same.
        self.env.update(PIP_BREAK_SYSTEM_PACKAGES="1", PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_CACHE_DIR="1")
        inherited = filter(None, [os.environ.get("PYTHONPATH")])
        self.server_env = {**self.env, "PYTHONPATH": os.pathsep.join([str(self.target), *inherited])}

    def reset(self) -> None:
        for folder in (self.target, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
        # cp keeps the mode of a read-only folder, and could not fill it again if the pod restarts.
        for provider in self.providers:
            for name, _, _ in os.walk(self.volume / provider.folder):
                with contextlib.suppress(PermissionError):
                    Path(name).chmod(0o755)

    def pip(self, *args: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [sys.executable, *find_pip(), *args],
            env=env or self.env,
            cwd=self.scratch,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def pip_install(self, *args: str) -> subprocess.CompletedProcess[str]:
        links = [f"--find-links={self.volume / p.folder / 'packages'}" for p in self.providers]
        return self.pip("install", "--no-index", "--only-binary=:all:", "--pre", *links, *args)

    def broken_requirements(self, env: dict[str, str]) -> dict[str, str]:
        """Returns pip's complaints, keyed so that one stays the same if only the found version differs."""
        result = self.pip("check", env=env)
        lines = result.stdout.splitlines() if result.returncode else []
        return {line.partition(", but you have")[0]: line for line in lines}

    def install(self) -> None:
        broken_before = self.broken_requirements(self.env)
        packages = self.resolve({normal_name(line.partition(" ")[0]) for line in broken_before})
        # With --target pip overlooks what is installed, so it must not resolve again.
        result = self.pip_install("--no-deps", f"--target={self.target}", *packages)
        if result.returncode:
            raise self.pip_failure("Cannot install provider packages", result.stdout)
        broken = self.broken_requirements(self.server_env)
        if new := [line for key, line in broken.items() if key not in broken_before]:
            raise self.pip_failure("Provider packages leave a requirement unmet", "\n".join(new))
        (self.volume / "installed-packages.txt").write_text("".join(f"{package}\n" for package in packages))
        print("Installed", ", ".join(packages))

    def resolve(self, broken_packages: set[str]) -> list[str]:
        """Resolves all providers at once, held to the versions that the render chose."""
        pins: list[str] | None = self.plan["pins"].get(platform.machine())
        if pins is None:
            raise Report(
                "ERROR: The providers were not checked for this node's architecture",
                self.providers,
                f"the node is {platform.machine()}, and the lock covers {', '.join(self.plan['pins'])}",
                "Run `precast lock --update` without --image-platform, or keep the pod off such nodes.",
            )
        constraints, report = self.scratch / "constraints.txt", self.scratch / "report.json"
        constraints.write_text("\n".join(pins))
        wanted = {provider.package for provider in self.providers}
        result = self.pip_install("--dry-run", f"--report={report}", f"--constraint={constraints}", *sorted(wanted))
        if result.returncode and broken_packages & names_in(pip_error(result.stdout)):
            # pip cannot resolve over packages that already disagree. The check after the install still applies.
            print("The image's own packages have unmet requirements; installing the versions that the render chose.")
            return pins
        if result.returncode:
            raise self.pip_failure("Cannot install provider packages due to a dependency conflict", result.stdout)
        found = (item["metadata"] for item in json.loads(report.read_text(encoding="utf-8"))["install"])
        return sorted(wanted | {f"{normal_name(metadata['name'])}=={metadata['version']}" for metadata in found})

    def pip_failure(self, headline: str, output: str) -> Report:
        cause = pip_error(output)
        named = [provider for provider in self.providers if provider.package.partition("==")[0] in names_in(cause)]
        return Report(
            f"ERROR: {headline}",
            named or self.providers,
            cause,
            "Update the provider images to use compatible versions, then run `precast lock --update` and render again.",
        )

    def preflight(self, plan_file: Path) -> list[dict[str, str]]:
        """Returns a result for each provider that was tried, from a process set up as the server's will be."""
        results_file = self.scratch / "preflight.jsonl"
        results_file.touch()
        command = [sys.executable, str(Path(__file__).with_name("preflight.py")), str(plan_file), str(results_file)]
        try:
            code = subprocess.run(command, env=self.server_env, timeout=PREFLIGHT_SECONDS, check=False).returncode
            ending = f"Python ended with code {code} while importing it"
        except subprocess.TimeoutExpired:
            ending = f"importing it did not end within {PREFLIGHT_SECONDS} seconds"
        results = [json.loads(line) for line in results_file.read_text().splitlines()]
        return [*results, {"error": ending}][: len(self.providers)]


def find_pip() -> list[str]:
    """Returns Python's arguments for running pip. An environment made by uv has only ensurepip's wheel."""
    if importlib.util.find_spec("pip") is None:
        bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
        for folder in filter(None, [sysconfig.get_config_var("WHEEL_PKG_DIR"), bundled]):
            for wheel in Path(folder).glob("pip-*.whl"):
                return [str(wheel / "pip")]
    return ["-m", "pip"]


def pip_error(output: str) -> str:
    """Returns pip's output without the progress before the error, or the advice after it."""
    return output[max(output.find("ERROR"), 0) :].partition("To fix this")[0]


def names_in(text: str) -> set[str]:
    return {normal_name(word) for word in re.findall(r"[\w.-]*\w", text)}


def normal_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def judge(provider: Provider, result: dict[str, str]) -> Report | None:
    if "error" in result:
        return Report(
            f"ERROR: Cannot load provider '{provider.id}'",
            [provider],
            result["error"],
            result.get("resolution", "Correct the provider or add the package that it lacks, and rebuild its image."),
        )
    if result["ignored"]:
        return Report(
            f"WARNING: Provider '{provider.id}' ignores part of its config",
            [provider],
            f"its config class has no field {result['ignored']}",
            "Correct the provider's config under externalProviders.",
        )
    if (result["type"], result["api"]) == (provider.type, provider.api):
        return None
    return Report(
        f"WARNING: Provider metadata mismatch for '{provider.id}'",
        [provider],
        f"lls-provider-spec.yaml declares: providerType={provider.type}, api={provider.api}\n"
        f"get_provider_spec() returns:     providerType={result['type']}, api={result['api']}\n"
        "Using runtime values from get_provider_spec()",
        "Update lls-provider-spec.yaml to match get_provider_spec().",
    )


def correct(config: str, provider: Provider, runtime_type: str, runtime_api: str) -> str:
    """Returns the config with the runtime's type and API for one provider."""
    entry = rf"(provider_id: \"?{re.escape(provider.id)}\"?\n +provider_type: )\"?{re.escape(provider.type)}\"?$"
    value = runtime_type if re.fullmatch(r"\w+::[\w-]+", runtime_type) else json.dumps(runtime_type)
    edited, count = re.subn(entry, lambda match: match[1] + value, config, flags=re.MULTILINE)
    if count == 1 and runtime_api == provider.api:
        return edited

    # Moving an entry takes a parser. The server's own keeps the meaning of all the rest.
    yaml = importlib.import_module("yaml")
    data = yaml.safe_load(config)
    providers, apis = data["providers"], data.get("apis")
    moved = providers[provider.api].pop([p.get("provider_id") for p in providers[provider.api]].index(provider.id))
    others = [p for p in providers.get(runtime_api) or [] if p.get("provider_id") != provider.id]
    providers[runtime_api] = [*others, {**moved, "provider_type": runtime_type}]
    if apis and runtime_api not in apis:
        apis.append(runtime_api)
    # The server does not start if it is to serve an API that has no provider.
    if not providers[provider.api]:
        del providers[provider.api]
        if apis and provider.api in apis:
            apis.remove(provider.api)
    return str(yaml.safe_dump(data, sort_keys=False))


def run(args: argparse.Namespace) -> list[Report]:
    installer = Installer(json.loads(args.plan.read_text(encoding="utf-8")), args.volume)
    installer.reset()
    installer.install()
    results = list(zip(installer.providers, installer.preflight(args.plan), strict=False))
    shutil.rmtree(installer.scratch, ignore_errors=True)
    reports = [report for provider, result in results if (report := judge(provider, result))]
    if any("error" in result for _, result in results):
        return reports

    for source in args.config_source.iterdir():
        if source.is_file():
            shutil.copyfile(source, args.config_target / source.name)
    config = args.config_target / installer.plan["config"]
    for provider, result in results:
        if judge(provider, result):
            text = correct(config.read_text(encoding="utf-8"), provider, result["type"], result["api"])
            config.write_text(text, encoding="utf-8")
    return reports


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--plan", "--volume", "--config-source", "--config-target", "--termination-log"):
        parser.add_argument(option, type=Path, required=True)
    args = parser.parse_args()
    # The server may run as another user.
    os.umask(0o022)
    try:
        reports = run(args)
    except Report as failure:
        reports = [failure]
    except Exception:  # noqa: BLE001 - any failure must reach the termination log
        resolution = "Check that the pod's volumes are writable and have room."
        reports = [Report("ERROR: Cannot install the external providers", [], traceback.format_exc(), resolution)]

    errors = [report for report in reports if report.headline.startswith("ERROR")]
    for report in reports:
        print(report.text(), end="\n\n", file=sys.stderr)
    logged = errors or reports
    summary = "\n\n".join(report.text(TERMINATION_LOG_BYTES // len(logged) - 2) for report in logged)
    with contextlib.suppress(OSError):
        args.termination_log.write_text(summary, encoding="utf-8")
    return 1 if errors else 0


if __name__ == "__main__":
    sys.exit(main())
