"""Model servers: what the pipeline asks of one, and how each is spoken to."""
