"""Shows a report in the terminal, or writes it as JSON, JUnit XML or HTML."""
