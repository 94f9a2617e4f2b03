"""The running app: the engine, and all that feeds it and acts for it."""
