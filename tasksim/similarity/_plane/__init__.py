"""A source's cells on two real columns, over the target's rows."""
