"""Figure 1 of Helm et al. (2020): exact and estimated similarity of four toy tasks.

Run ``python examples/figure1.py``. The figures are written to ``output/``, and open offline.
"""

from pathlib import Path

import tasksim
from tasksim import distributions as d
from tasksim import experiments

output = Path("output")
output.mkdir(exist_ok=True)

# One pair. The distributions are known, so the answer is exact. The target comes first.
pair = tasksim.exact_similarity(d.rotated_xor(), d.finer_xor())
print(f"F-XOR's cells over R-XOR: TS is {pair.ts:.2f} and ATS is {pair.ats:.2f}.")
pair.plot().write_html(output / "figure1_pair.html")

# All pairs. ETS sees only 750 rows of each task, and is estimated with a coarse and a fine rule.
figure = experiments.figure1([d.xor(), d.quads(), d.rotated_xor(), d.finer_xor()], rows=750)
for title, matrix in {
    "TS": figure.ts,
    "ATS": figure.ats,
    "ETS with a coarse rule": figure.ets_coarse,
    "ETS with a fine rule": figure.ets_fine,
}.items():
    print(f"\n{title}\n{matrix.round(2)}")
figure.plot().write_html(output / "figure1.html")
