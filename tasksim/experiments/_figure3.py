"""Figure 3: ETS between language-detection tasks."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from tasksim._base import (
    Floats,
    InputError,
    Integers,
    Option,
    ProgressOption,
    check_integer,
    check_number,
    check_seed,
    check_writable,
    listing,
    run_jobs,
    stages,
    write_file,
)
from tasksim.experiments import _wording
from tasksim.experiments._corpora import (
    NAMES,
    SHIPPED_SENTENCES,
    embed_languages,
    pack_vectors,
    read_sentences,
    shipped_vectors,
)
from tasksim.rules import Rule, Transformer, as_rule
from tasksim.similarity import (
    DEFAULT_RULE,
    FEWEST_ROWS,
    ClassSimilarity,
    against_pool,
    agreement,
    all_nearest,
    fit_cells,
    nearest,
    revote,
    rule_notes,
    target_by_source,
    tie_notes,
    trivial_notes,
)

PAPER_LANGUAGES = ("por", "spa", "jpn", "cmn", "swe", "dan", "rus", "ukr")
#: Of the shipped vectors.
_DIMENSIONS = 16
#: The pool holds at most this many languages, which bounds the time to embed a whole export.
_MOST_POOLED = 30
#: ETS at a share is the mean over up to this many disjoint slices.
_MOST_SLICES = 10
#: Pooled languages join the sources up to this number, to show what a typical source achieves.
_LEAST_SOURCES = 16
#: An alike pair closes this share of the gap from a typical source's ETS to 1, both ways. Among
#: the shipped languages, few unrelated pairs reach it.
_ALIKE = 1 / 3


@dataclass(frozen=True, eq=False, repr=False)
class LanguageSimilarity(ClassSimilarity):
    """The result of :func:`figure3`.

    Attributes
    ----------
    ets : DataFrame
        Target languages in rows, sources in columns, at the greatest share.
    notes : tuple of str
        What a reader should know before trusting the numbers.
    closest : DataFrame
        The pairs that are each other's only nearest neighbour: ``first``, ``second``, their mean
        ``ets``, the median ETS that other languages reach as their source (``chance``), and
        whether they are ``alike``, which is to lie a third of the way from that to 1, both ways.
    closeness : DataFrame
        Empty, since the paper's figure judges by ETS alone.
    by_share : dict
        A matrix of ETS for each share of the target's rows.

    Notes
    -----
    ``plot()`` draws ``ets``, ``plot(share=0.1)`` another matrix, and
    ``plot(kind="dendrogram")`` the tree of ``linkage``. ``to_dict()`` is what ``tasksim
    reproduce figure3 --json`` prints.

    Examples
    --------
    >>> list(figure3(languages=["por", "spa"], max_rows=50).by_share)
    [0.1, 0.5, 1.0]
    """

    by_share: Mapping[float, pd.DataFrame]

    _figure = "language_figure"

    def _fields(self) -> dict[str, Any]:
        shares = [
            {"share": share, "ets": ets.to_numpy(), "nearest": nearest(ets).to_dict()}
            for share, ets in self.by_share.items()
        ]
        return super()._fields() | {"shares": shares}


def figure3(
    data: str | os.PathLike[str] | None = None,
    *,
    languages: Iterable[str] = PAPER_LANGUAGES,
    rule: Any = None,
    max_rows: int | None = None,
    shares: Iterable[float] = (0.1, 0.5, 1.0),
    model: str | os.PathLike[str] | None = None,
    dimensions: int = _DIMENSIONS,
    save_vectors: str | os.PathLike[str] | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = None,
) -> LanguageSimilarity:
    """Set each language against the pooled remaining ones, and measure ETS between these tasks.

    If fewer languages remain than are chosen, each is set against all the others.

    Parameters
    ----------
    data : path or None
        Tab-separated sentences, such as Tatoeba's export. None takes the shipped vectors.
    languages : iterable of str
        Two or more of the data's language codes.
    rule : Rule, str, estimator or None
        How cells are learned. None is ``rules.Tree(max_depth=6)``.
    max_rows : int or None
        The most sentences of a language, 1,000 by default. As many are drawn
        from the pool.
    shares : iterable of float
        Shares of the target's rows to use; sources use all theirs. ETS is averaged over up to
        ten disjoint slices of that share.
    model, dimensions : path or None, int
        The embedding, as in :class:`tasksim.data.TextEmbedder`. They need ``data``.
    save_vectors : path or None
        A ``.npz`` file to write the vectors to, one array a language.
    seed : int
        Seeds the draws, the embedding and the rule.
    n_jobs : int or None
        Workers, as in scikit-learn. The result does not depend on it.
    progress : callable, bool or None
        Called with (steps done, steps in all). True shows a bar.

    Returns
    -------
    LanguageSimilarity
        ETS between the languages at each share, and each one's nearest neighbour.

    References
    ----------
    Helm et al. (2020), "A partition-based similarity for classification distributions",
    arXiv:2011.06557, Figure 3.

    Examples
    --------
    >>> figure3(languages=["por", "spa", "rus", "ukr"], max_rows=200).nearest.tolist()
    ['spa', 'por', 'ukr', 'rus']
    """
    given = languages.split(",") if isinstance(languages, str) else languages
    codes = list(dict.fromkeys(filter(None, (str(code).strip() for code in given))))
    if len(codes) < 2:
        raise InputError("Choose at least two languages, such as por and spa.")
    rule, seed = DEFAULT_RULE if rule is None else as_rule(rule), check_seed(seed)
    if max_rows is None:
        max_rows = SHIPPED_SENTENCES
    max_rows = check_integer("max_rows", max_rows, FEWEST_ROWS)
    parts = sorted({check_number("Each of shares", share, 0.001, 1) for share in shares})
    if not parts:
        raise InputError("shares is empty. Give shares of the target's rows, such as [0.1, 1].")
    if save_vectors is not None:
        check_writable(save_vectors)
    embedding, measuring = stages(progress, 1, len(codes))
    embedding(0, 1)

    vectors, notes = _vectors(data, codes, max_rows, model, dimensions, seed)
    if save_vectors is not None:
        write_file(save_vectors, pack_vectors(vectors))
    rng = np.random.default_rng(seed)
    drawn = {code: rng.permutation(rows)[:max_rows].astype(float) for code, rows in vectors.items()}
    remaining = [code for code in drawn if code not in codes]
    pooled = remaining
    if len(remaining) < len(codes):
        # Against a few languages, any cells that spot those few would serve every target.
        pooled = list(drawn)
        notes.append(_wording.ALL_POOLED)
    owners = np.repeat(pooled, [len(drawn[code]) for code in pooled])
    order = rng.permutation(len(owners))
    pool, owners = np.concatenate([drawn[code] for code in pooled])[order], owners[order]
    usable = [code for code in remaining if len(drawn[code]) >= FEWEST_ROWS]
    references = rng.permutation(usable)[: max(_LEAST_SOURCES - len(codes), 0)].tolist()
    tasks = [against_pool(drawn[code], pool[owners != code]) for code in codes + references]
    titles = {code: NAMES.get(code, code) for code in codes}
    used = {titles[code]: len(y) // 2 for code, (_, y) in zip(codes, tasks, strict=False)}
    short = {title: size for title, size in used.items() if size < max_rows}
    if short:
        notes.append(_wording.few_sentences(max_rows, short))

    sources = run_jobs(fit_cells, tasks, rule, seed, n_jobs=n_jobs)
    shared = sources, parts, rule, seed
    targets = list(zip(tasks, sources, strict=True))[: len(codes)]
    rows = run_jobs(_measure_target, targets, *shared, n_jobs=n_jobs, progress=measuring)
    matrices = np.stack([values for values, _ in rows], axis=1)
    by_share = {
        share: target_by_source(matrix[:, : len(codes)], codes)
        for share, matrix in zip(parts, matrices, strict=True)
    }
    trivial = [titles[code] for code, (_, constant) in zip(codes, rows, strict=True) if constant]
    ets = by_share[parts[-1]]
    notes += rule_notes(rule, tasks[0], seed)
    notes += trivial_notes(trivial) + tie_notes(ets.rename(index=titles))
    return LanguageSimilarity(ets, tuple(notes), by_share, closest=_closest(ets, matrices[-1]))


def _closest(ets: pd.DataFrame, every_source: Floats) -> pd.DataFrame:
    """Set mutual neighbours against the median source. ``every_source`` adds columns to ``ets``."""
    typical = np.array([np.median(np.delete(row, k)) for k, row in enumerate(every_source)])
    neighbours, codes, records = all_nearest(ets), list(ets.index), []
    for a, b in combinations(range(len(codes)), 2):
        if (neighbours.iloc[a], neighbours.iloc[b]) == ((codes[b],), (codes[a],)):
            both, chance = every_source[[a, b], [b, a]], typical[[a, b]]
            alike = bool(np.all(both - chance > _ALIKE * (1 - chance)))
            records.append((codes[a], codes[b], both.mean(), chance.mean(), alike))
    table = pd.DataFrame(records, columns=["first", "second", "ets", "chance", "alike"])
    return table.sort_values("ets", ascending=False, ignore_index=True)


def _vectors(
    data: str | os.PathLike[str] | None,
    codes: list[str],
    max_rows: int,
    model: str | os.PathLike[str] | None,
    dimensions: int,
    seed: int,
) -> tuple[Mapping[str, Floats], list[str]]:
    if data is None:
        if model is not None or dimensions != _DIMENSIONS:
            raise InputError(
                "Another model or number of dimensions needs sentences, and only vectors are "
                "shipped. Give a file of sentences with ",
                Option("data"),
                ".",
            )
        vectors = shipped_vectors()
        _check_languages(
            codes, {code: len(rows) for code, rows in vectors.items()}, "The shipped sample"
        )
        return vectors, []

    corpus = read_sentences(data, max(max_rows, SHIPPED_SENTENCES), seed)
    _check_languages(codes, corpus.counts, str(data))
    others = [code for code, _ in corpus.counts.most_common() if code not in codes]
    notes: list[str] = []
    if corpus.skipped:
        notes.append(_wording.skipped_lines(corpus.skipped))
    if len(others) > _MOST_POOLED:
        notes.append(_wording.capped_pool(_MOST_POOLED, len(others)))
    used = {code: corpus.sample[code] for code in sorted(codes + others[:_MOST_POOLED])}
    return embed_languages(used, model, dimensions, seed), notes


def _check_languages(codes: Collection[str], counts: Mapping[str, int], name: str) -> None:
    usable = [code for code, rows in Counter(counts).most_common() if rows >= FEWEST_ROWS]
    for code in codes:
        if code not in usable:
            listed = listing(usable, _wording.MOST_LISTED, quoted=False)
            remedy = f"Choose from: {listed}." if usable else "Give more."
            raise InputError(
                f"{name} has {counts.get(code, 'no')} sentences of the language {code!r}, and "
                f"{FEWEST_ROWS} are needed. {remedy}"
            )
    if sum(count for code, count in counts.items() if code not in codes) < FEWEST_ROWS:
        raise InputError(
            "No other languages remain to set the chosen ones against. Leave at least one out."
        )


def _measure_target(
    target: tuple[tuple[Floats, Integers], Transformer],
    sources: list[Transformer],
    shares: list[float],
    rule: Rule,
    seed: int,
) -> tuple[Floats, bool]:
    """Return ETS by share and source, and whether the target's own rule was ever constant."""
    (X, y), own_cells = target
    transformed = [source.transform(X) for source in sources]
    ets, constant = np.empty((len(shares), len(sources))), False
    for row, share in zip(ets, shares, strict=True):
        # Rows alternate between the language and the pool, so a slice of even size is balanced.
        size = 2 * max(round(share * len(y) / 2), 2)
        bounds = size * np.arange(min(len(y) // size, _MOST_SLICES) + 1)
        labels = []
        for start in bounds[:-1]:
            part = X[start : start + size], y[start : start + size]
            cells = own_cells if size == len(y) else rule.fit(*part, seed)
            labels.append(revote(cells, *part))
            constant |= not np.ptp(labels[-1])
        own = np.concatenate(labels)
        for column, (source, Z) in enumerate(zip(sources, transformed, strict=True)):
            row[column] = agreement(own, source.relabel(Z[: len(own)], y[: len(own)], bounds))
    return ets, constant
