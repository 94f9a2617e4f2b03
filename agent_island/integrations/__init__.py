"""What the clients are told about this app, and what they call."""
