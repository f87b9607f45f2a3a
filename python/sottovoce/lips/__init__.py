"""Lip tracks: what they are, and how they are read from tables and video and drawn."""
