"""Results as text, HTML, CSV and JUnit."""
