"""Speed, memory and statistical targets. The figures are in docs/results.md."""
