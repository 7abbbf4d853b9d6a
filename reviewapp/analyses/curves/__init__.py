"""Curves of survival, or of cumulative incidence where death competes."""
