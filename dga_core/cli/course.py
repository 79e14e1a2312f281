"""The command that hands out the lessons."""
