"""Labels, what a column holds, and the encoder. Every package may import these modules."""
