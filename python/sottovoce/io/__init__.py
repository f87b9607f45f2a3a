"""Audio files, pipes, tables and model files."""
