"""Signing in, invitations and the administration of accounts."""
