"""What is shown beside every screen. docs/screen.md has the method."""

AGREEMENT = "Its agreement with a real judge is in docs/screen.md."
