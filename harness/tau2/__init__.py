"""τ²-bench."""
