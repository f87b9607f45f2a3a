"""Separating talkers: blindly, or with the help of one talker's lips."""
