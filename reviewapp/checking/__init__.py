"""Finding the errors in the cases that no panel reviewed: risks, and a queue of checks."""
