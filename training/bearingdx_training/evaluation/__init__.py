"""Scores for people to read: figures, a page that holds them, and the scorecard of a user's own model."""
