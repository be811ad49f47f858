"""The compiled Lean engine: its toolchain, its build, and the client that talks to it."""
