"""The command that redraws stored figures."""
