"""How long everything takes in a small study and in a large one. See docs/speed.md."""
