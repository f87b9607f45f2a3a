"""Results as tables, data files, charts and a web page."""
