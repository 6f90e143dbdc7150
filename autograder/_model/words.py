"""Small helpers for names and sentences."""

import hashlib


def digest(*values: object) -> str:
    """A short hash of these values. Stored decisions hold such hashes, so it must stay stable."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 mark" or "1,200 marks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
