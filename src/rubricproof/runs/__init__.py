"""The trial, its scheduling and the SQLite store."""
