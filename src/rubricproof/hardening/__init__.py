"""Drafting and checking certificates; the attack and repair loop."""
