"""A file per command. Each defines `register(app)` and imports the library only when run."""
