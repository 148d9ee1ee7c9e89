"""From a TEAM as typed to its players, and the guards around the code of a user's own."""
