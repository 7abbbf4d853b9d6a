"""How language is read. This is the lowest layer: it imports nothing from the rest."""
