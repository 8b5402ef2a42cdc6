"""How often Figure 3 pairs related languages, from sentences, at each share of the target."""

from __future__ import annotations

import argparse

from benchmarks._common import real_data, report
from tasksim.experiments import figure3
from tasksim.similarity import nearest

#: The first is the paper's. The last pairs languages that are related only distantly.
PAIR_SETS = (
    "por/spa jpn/cmn swe/dan rus/ukr",
    "nld/deu fin/est hrv/srp fra/cat",
    "ita/spa nob/dan cmn/yue hrv/bos",
    "eng/nld heb/ara pol/rus fin/hun",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", help="fasttext, or a sentence-transformers model")
    parser.add_argument("--dimensions", type=int, default=16)
    parser.add_argument("--sets", type=int, default=len(PAIR_SETS), help="how many sets to run")
    args = parser.parse_args()
    data = real_data() / "tatoeba" / "sentences.tsv.gz"
    for pairs in PAIR_SETS[: args.sets]:
        codes = pairs.replace("/", " ").split()
        partner = {code: codes[position ^ 1] for position, code in enumerate(codes)}
        result = figure3(
            data, languages=codes, model=args.model, dimensions=args.dimensions, seed=args.seed
        )
        for share, ets in result.by_share.items():
            missed = [f"{a}→{b}" for a, b in nearest(ets).items() if b != partner[a]]
            target = 8 if (pairs, args.model, args.dimensions) == (PAIR_SETS[0], None, 16) else None
            report(f"{pairs}, {share:.0%} {' '.join(missed)}", 8 - len(missed), at_least=target)


if __name__ == "__main__":
    main()
