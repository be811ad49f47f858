"""DTap."""
