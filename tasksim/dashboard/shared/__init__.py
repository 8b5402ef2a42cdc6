"""What the pages have in common: the frame, links, computing, uploads and export."""
