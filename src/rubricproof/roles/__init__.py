"""Generator, attackers, judges and oracles."""
