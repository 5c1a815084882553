"""The entry points that join the rest."""
