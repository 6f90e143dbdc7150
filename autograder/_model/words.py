"""Small helpers for names and sentences."""

import hashlib
import re


def digest(*values: object) -> str:
    """A short hash of these values. Stored decisions hold such hashes, so it must stay stable."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:16]


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 mark" or "1,200 marks"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_key(name: str) -> str:
    """A key that sorts names by the numbers in them, so that hw2 comes before hw10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
