"""The judge that runs in-process, and what it can say about a rubric."""
