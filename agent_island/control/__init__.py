"""Acting on a running session. No success is reported before the client has recorded it."""
