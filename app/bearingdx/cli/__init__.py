"""The commands. `main` lists them, and imports only the one that runs."""
