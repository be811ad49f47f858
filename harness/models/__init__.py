"""The models that speak in an episode. Importing this loads neither litellm nor an HTTP client."""

from harness.models.casting import Models, open_models
from harness.models.config import Roles, identity, roles

__all__ = ["Models", "Roles", "identity", "open_models", "roles"]
