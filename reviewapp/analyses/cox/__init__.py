"""One multivariable Cox model of one endpoint."""
