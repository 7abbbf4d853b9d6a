"""Choosing among the answers that a case's reports give, whichever engine read them."""
