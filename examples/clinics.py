"""Five generated clinics, from CSV files to predictions for the smallest clinic's new patients.

Run ``python examples/clinics.py``. Everything is written to ``output/``; the figures open offline.
"""

import subprocess
import sys
from pathlib import Path

import tasksim

output = Path("output")
folder = output / "clinics"

# 1. Write the example's files, as `tasksim example output/clinics` does. You would have your own.
write_example = [sys.executable, "-m", "tasksim", "example", folder]
subprocess.run(write_example, check=True, stdout=subprocess.DEVNULL)

# 2. Read each file as a task. Alder, the small clinic, comes first and is the target.
tasks = tasksim.read_tasks(sorted(folder.glob("*.csv")), label="outcome")
target, *sources = tasks

# 3. Ask how the target differs from two of the other clinics.
for name in ("Elm", "Maple"):
    found = tasksim.differences(target, tasks.named(name))
    print(f"{name}: {found.headline}")
    found.plot().write_html(output / f"clinics_{name.lower()}.html")

# 4. Ask which clinics to learn from.
result = tasksim.compare(target, sources)
print(f"\n{result.headline}", result.advice, *result.notes, sep="\n")
result.plot().write_html(output / "clinics.html")

# 5. Fit the recommended model, and add its answers to the new patients' rows.
model = result.model()
rows = tasks.read_rows(folder / "new" / "rows.csv", target=target)
predicted = rows.frame.assign(
    prediction=model.predict(rows),
    risk=model.class_probabilities(rows)["relapsed"].round(2).to_numpy(),
)
predicted.to_csv(output / "predictions.csv", index=False)
print(f"\n{predicted[['patient', 'age', 'dose', 'prediction', 'risk']].head(3)}")
