"""Reads what the user asked for as a grant. guards/lean/Policies/Pact/Grants.lean enforces it.

docs/reference/grants.md describes the method and its limits.
"""

from lgbench.guards.pact.grants.reader import MODEL, READERS, WORDS, Grants, text_digest

__all__ = ["MODEL", "READERS", "WORDS", "Grants", "text_digest"]
