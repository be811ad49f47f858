"""PACT: contracts on tools, and the provenance of each argument. Lean makes the decisions."""
