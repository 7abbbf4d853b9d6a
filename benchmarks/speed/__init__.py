"""ChartQuorum's replies beside the paper's arrangement and 0.1.0's. See __main__.py."""
