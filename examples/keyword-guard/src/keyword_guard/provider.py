"""What the server imports first, to learn about the provider."""

from llama_stack_api import Api, InlineProviderSpec, ProviderSpec


def get_provider_spec() -> ProviderSpec:
    return InlineProviderSpec(
        api=Api.safety,
        provider_type="inline::keyword-guard",
        module="keyword_guard",
        config_class="keyword_guard.Config",
    )
