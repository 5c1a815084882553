"""What is shown beside every screen."""

AGREEMENT = (
    "That judge tells crude answers from careful ones, but on a careful lie it predicts a real "
    "one little better than chance (docs/screen.md)."
)
