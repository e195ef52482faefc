"""The ranking of a search, as plain text."""

from seedrun.analysis.search import Ranking
from seedrun.render.digits import mean_std
from seedrun.render.text import aligned, plain, wrapped
from seedrun.words import listed


def ranking_lines(ranking: Ranking) -> list[str]:
    rows = [["", *ranking.standings[0].values, "n", "mean"]]
    for place, standing in enumerate(ranking.standings, 1):
        values = *standing.values.values(), str(standing.n)
        if standing.mean is None:
            rows.append(["–", *values, f"not ranked: {standing.problem}"])
        else:
            rows.append([str(place), *values, mean_std(standing.mean, standing.std)])
    caution = "A search picks a configuration; its winner's score is flattered, and is no result."
    if ranking.hidden:
        caution += f" Held out, and so not shown: {listed(ranking.hidden)}."
    return [
        plain(f"Search by {ranking.metric} ({ranking.direction} is better)"),
        *(f"  {line}" for line in aligned(rows)),
        *wrapped(plain(caution), ""),
    ]
