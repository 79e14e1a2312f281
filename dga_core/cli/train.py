"""The command that fits a model to a labelled file."""
