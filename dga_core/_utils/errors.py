"""The error that users are meant to read."""


class InputError(ValueError):
    """Something that the user gave cannot be used; the message says what and why."""
