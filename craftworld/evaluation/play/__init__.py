"""Playing episodes: one (`episode`), many (`schedule`), and a whole run (`arms`)."""
