"""What the app keeps: settings and state."""
