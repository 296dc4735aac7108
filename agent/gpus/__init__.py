"""Which devices the teams' pods hold, and how busy those are."""
