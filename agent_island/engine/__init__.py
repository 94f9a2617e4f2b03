"""The owner of all sessions, and what runs beside it."""
