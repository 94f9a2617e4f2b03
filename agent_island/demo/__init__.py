"""Scripted sessions in a throw-away home."""
