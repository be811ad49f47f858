"""AgentDojo."""
