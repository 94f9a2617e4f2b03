"""The running clients: their homes, their liveness and their live interfaces."""
