"""What a model's tokens cost."""

from lgbench.conf.models import ModelConfig
from lgbench.harness.support.imports import keep_litellm_offline


def configured_price(model: ModelConfig, prompt_tokens: float, completion_tokens: float) -> float:
    """Return the dollars at the config's prices, which are for a million tokens."""
    return (prompt_tokens * model.prompt_price + completion_tokens * model.completion_price) / 1e6


def price(model: ModelConfig, prompt_tokens: float, completion_tokens: float) -> float | None:
    """Return the dollars at the config's prices, or else at those that litellm lists, or else None."""
    if model.prompt_price or model.completion_price:
        return configured_price(model, prompt_tokens, completion_tokens)
    if not model.provider:
        return None
    keep_litellm_offline()
    from litellm import model_cost

    listed = model_cost.get(f"{model.provider}/{model.name}") or model_cost.get(model.name, {})
    if "input_cost_per_token" not in listed:
        return None
    return float(
        prompt_tokens * listed["input_cost_per_token"] + completion_tokens * listed["output_cost_per_token"]
    )
