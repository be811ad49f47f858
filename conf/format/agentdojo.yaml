# AgentDojo's runs/ tree, with one file for each episode.
_target_: lgbench.harness.benchmarks.agentdojo.reader.AgentDojoRuns
benchmark: agentdojo
source: ${source}
