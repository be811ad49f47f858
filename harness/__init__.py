"""What runs: episodes, models, the run store, replay and the command line."""
