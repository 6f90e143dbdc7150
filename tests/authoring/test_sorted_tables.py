"""`new --from` keeps the order of a sorted table, and leaves its ties free."""

import pytest
from support import grade, lost, notebook, run, write_files

DATA = """
import numpy as np
import pandas as pd
sales = pd.DataFrame({
    'shop': list('dbacebadcfab'),
    'units': [3, 1, 3, 2, 5, 1, 4, 3, 2, 5, 0, 3],
    'price': [2.5, 9.0, 1.5, 7.0, 3.0, 8.5, 4.0, 6.5, 0.5, 5.0, 7.5, 1.0],
})
"""
TOTALS = "groupby('shop')['units'].sum()"
# The notebook's code, and a right answer that puts ties the other way round. Each follows a table.
SORTED = {
    "by_column": ("sort_values('units')", "iloc[::-1].sort_values('units', kind='stable')"),
    "by_two": ("sort_values(['units', 'shop'])", "iloc[::-1].sort_values(['units', 'shop'])"),
    "series": (
        f"{TOTALS}.sort_values(ascending=False)",
        f"{TOTALS}.sort_values(kind='stable')[::-1]",
    ),
    "renamed": (
        f"{TOTALS}.sort_values().reset_index(name='total')",
        f"{TOTALS}[::-1].sort_values(kind='stable').reset_index(name='total')",
    ),
    "by_index": (f"{TOTALS}.sort_index(ascending=False)", f"{TOTALS}[::-1]"),
    "key_left_out": ("sort_values('price')['shop']", "iloc[::-1].sort_values('price')['shop']"),
    "by_position": (
        "pipe(lambda t: t.iloc[np.argsort(-t['price'].values)])",
        "sort_values('price')[::-1]",
    ),
    "commonest": ("units.value_counts().head(9)", "groupby('units').size().sort_values()[::-1]"),
    "top": ("nlargest(3, 'price')", "sort_values('price')[::-1].head(3)"),
}
FREE = {
    "grouped": (TOTALS, f"{TOTALS}[::-1]"),
    "sorted_on_the_way": (
        "sort_values('price').groupby('shop')['price'].last()",
        "groupby('shop')['price'].max()[::-1]",
    ),
    "unseen_ties": (
        "sort_values('units')['price']",
        "iloc[::-1].sort_values('units', kind='stable')['price']",
    ),
}
FORMS = {
    "functions": "def {0}(table):\n    return table.{1}\n\n{0}(sales)",
    "variables": "# Your code here\n{0} = sales.{1}",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_reversed_table_loses_and_other_ties_do_not(tmp_path, form):
    def answers(which, ending=""):
        every = (FREE | SORTED).items()
        return notebook(DATA, *(FORMS[form].format(n, code[which] + ending) for n, code in every))

    run("init", tmp_path, "--empty")
    write_files(tmp_path, {"solved.ipynb": answers(0)})
    said = run("new", "hw", "--from", "solved.ipynb", cwd=tmp_path).output
    assert f"rows counts in: {', '.join(SORTED)}." in " ".join(said.split())
    assert f"`ordered=`, in: {', '.join(FREE)}." in " ".join(said.split())
    files = {"right": answers(1), "reversed": answers(0, ".iloc[::-1]")}
    results = grade(tmp_path, "hw", files, "--course", tmp_path)
    assert (lost(results["right"]), results["right"]["status"]) == (set(), "graded")
    assert lost(results["reversed"]) == set(SORTED)
    run("release", "hw", "--out", "release", cwd=tmp_path)
