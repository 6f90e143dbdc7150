"""From an LMS download to who handed in what."""
