"""Every expression in tests/expressions has the type and the values that were recorded from real Flink."""

import pytest

from tools.expression_files import ERROR, FILES, answer, read


def ask(aglet, section, cases):
    """Aglet's answer for each case. A batch that fails is halved until the culprits stand alone."""
    settings = "".join(f"SET '{key}' = '{value}';" for key, value in section.settings.items())
    items = [f"TYPEOF({it.expression}) AS t{it.line}, CAST(({it.expression}) AS STRING) AS v{it.line}" for it in cases]
    # The table's columns can be NULL unless they say otherwise, as those of Flink's could.
    columns = [
        column.split()[0] if column.endswith("NOT NULL") else "IF(row_no < 0, NULL, {0}) AS {0}".format(*column.split())
        for column in section.columns
    ]
    table = f"SELECT {', '.join(['row_no', *columns])} FROM ({section.values()}) AS v ({', '.join(section.names())})"
    process = aglet.sql(f"{settings} SELECT {', '.join(items)} FROM ({table}) AS t", "--format", "json", check=False)
    assert process.returncode in (0, 1), process.stderr
    if process.returncode == 0:
        rows = process.rows
        return [answer(rows[0][f"t{case.line}"], [row[f"v{case.line}"] for row in rows]) for case in cases]
    if len(cases) == 1:
        return [ERROR]
    return ask(aglet, section, cases[: len(cases) // 2]) + ask(aglet, section, cases[len(cases) // 2 :])


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_expressions_give_flinks_answers(aglet, path):
    wrong = []
    for section in read(path):
        assert all(case.flinks not in (None, case.ours) for case in section.cases), "run tools.record_expressions"
        failing = [[case] for case in section.cases if (case.ours or case.flinks) == ERROR]
        working = [case for case in section.cases if (case.ours or case.flinks) != ERROR]
        for cases in filter(None, [working, *failing]):
            for case, given in zip(cases, ask(aglet, section, cases), strict=True):
                if given != (case.ours or case.flinks):
                    wrong.append(
                        f"{path.name}:{case.line + 1}: {case.expression}\n  {case.ours or case.flinks}\n  {given}"
                    )
    assert not wrong, "expected, then given:\n" + "\n".join(wrong)
