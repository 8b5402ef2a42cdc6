"""The lessons: their words, numbers and figures, which the page and the handout both show."""
