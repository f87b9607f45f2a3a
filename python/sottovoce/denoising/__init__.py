"""Removing noise from body-conducted speech, with an air microphone as the reference."""
