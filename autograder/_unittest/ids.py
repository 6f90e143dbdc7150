"""Names each test's question. An id is part of file names, addresses and a sheet's header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from .listing import ListedTest

_LONGEST_NAME = 80


def question_ids(tests: Sequence[ListedTest], hidden: Collection[str]) -> list[str]:
    """The function's name, with its class or module only where two clash.

    `hidden` has the keys of the hidden tests.
    """
    groups: dict[str, list[int]] = {}
    names = [_name(test, test.key in hidden) for test in tests]
    for index, name in enumerate(names):
        groups.setdefault(name.casefold(), []).append(index)
    for group in groups.values():
        for parts in [], ["owner"], ["module"], ["module", "owner"]:
            starts = [[getattr(tests[at], part) for part in parts] for at in group]
            if len(set(map(tuple, starts))) == len(
                {(tests[at].module, tests[at].owner) for at in group}
            ):
                break
        for at, start in zip(group, starts, strict=True):
            names[at] = _usable(".".join(filter(None, [*start, names[at]])))
    # What still clashes is numbered, as are the parameters of a hidden test.
    counts, seen = Counter(map(str.casefold, names)), Counter[str]()
    taken = set(counts)
    for at, name in enumerate(names):
        while counts[name.casefold()] > 1 and names[at].casefold() in taken:
            seen[name.casefold()] += 1
            names[at] = f"{name}-{seen[name.casefold()]}"
        taken.add(names[at].casefold())
    return names


def _name(test: ListedTest, is_hidden: bool) -> str:
    name, _, parameters = test.name.removesuffix("]").partition("[")
    name, parameters = name[:_LONGEST_NAME], _usable(parameters)[: _LONGEST_NAME // 2]
    return f"{name}({parameters})" if parameters and not is_hidden else name


def _usable(text: str) -> str:
    return re.sub(r"[^\w.()-]+", "_", text)
