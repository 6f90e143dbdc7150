"""Times as people type them and as spreadsheets save them."""

import re
from datetime import datetime, timedelta, timezone, tzinfo

from dateutil import parser

from ._errors import UserError


def read_typed_time(text: str) -> datetime:
    """Read a time as somebody typed it.

    It has a zone only if the text gives one. A date alone means the end of that day.

    The message of a `UserError` lacks its place and its advice.
    """

    def named_zone(name: str | None, offset: int | None) -> tzinfo | None:
        # CST is in China and in Chicago, and dateutil reads UTC+1 as an hour behind.
        if (name and offset is None) or re.search(r"(UTC|GMT)\s*[+-]", text):
            raise ValueError(name)
        return None if offset is None else timezone(timedelta(seconds=offset))

    def read(default: datetime, dayfirst: bool) -> datetime:
        return parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=named_zone)

    # Dates with dots start with the day, and those that start with the year go on with the month.
    orders = [False, True]
    if re.match(r"\d{4}|\d\d?\.\d", text):
        orders = [not text[:4].isdigit()]
    try:
        # What the text leaves out comes from the default, so a second default shows it.
        times = {read(datetime(2000, 1, 1), dayfirst) for dayfirst in orders}
        other = read(datetime(2004, 3, 2, 23), orders[0])
    except (ValueError, OverflowError):
        raise UserError(f"the time {text!r} is not readable.") from None
    if len(times) > 1:
        raise UserError(f"{text!r} could start with the day or with the month.")
    time = times.pop()
    if time.date() != other.date():
        raise UserError(f"{text!r} is not a whole date.")
    return time if time.hour == other.hour else time.replace(hour=23, minute=59, second=59)


def in_zone(time: datetime | str, zone: tzinfo | None) -> datetime:
    """A time that has no zone is taken to be in this one. Text is ISO 8601."""
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def span_in_words(seconds: float) -> str:
    """A length of time by its two largest parts, such as "1 day 2 hours"."""
    parts, rest = list[str](), round(seconds)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, rest = divmod(rest, length)
        if count or parts:
            parts.append(f"{count} {unit}{'s' * (count > 1)}" if count else "")
    return " ".join(filter(None, parts[:2]))
