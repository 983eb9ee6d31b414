"""The names that the example provider imports."""

from enum import StrEnum
from types import SimpleNamespace

Api = StrEnum("Api", ["inference", "safety"])
ViolationLevel = StrEnum("ViolationLevel", ["INFO", "WARN", "ERROR"])


class ProviderSpec(SimpleNamespace):
    pass


class InlineProviderSpec(ProviderSpec):
    pass


ModerationObject = ModerationObjectResults = RunModerationRequest = SimpleNamespace
RunShieldRequest = RunShieldResponse = SafetyViolation = Shield = SimpleNamespace
