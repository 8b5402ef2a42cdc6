"""What a column holds. The file reader and the encoder both decide it here, so they agree."""
