"""A reader and a writer for each format that rubrics come in."""
