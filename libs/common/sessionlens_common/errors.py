"""Errors whose type says what to do about them."""


class UserError(Exception):
    """A person can fix this. The message is one line, names the cause and holds no speech."""


class Unavailable(Exception):
    """Something we depend on is down for now: try again, for as long as it takes."""


class Conflict(UserError):
    """The request contradicts what is already stored."""
