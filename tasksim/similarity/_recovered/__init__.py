"""TS and ATS estimated from rows. docs/method.md describes the method and its limits."""
