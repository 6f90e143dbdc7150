"""Small helpers for names and sentences."""

import hashlib


def digest(*values: object) -> str:
    """A short name that changes whenever these values do. Stored decisions hold such names."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def counted(count: int, noun: str) -> str:
    """Such as "1 mark" or "1,200 marks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
