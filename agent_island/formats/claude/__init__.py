"""Claude Code's transcripts and side files."""
