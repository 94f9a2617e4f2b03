"""The desktop of each system, and the way back to a session's terminal."""
