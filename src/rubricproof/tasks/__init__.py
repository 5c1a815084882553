"""Tasks, packets, certificates, splits and the bundled suite."""
