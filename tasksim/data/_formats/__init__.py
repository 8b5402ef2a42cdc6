"""From bytes to cells: unpacking, decoding and each file format."""
