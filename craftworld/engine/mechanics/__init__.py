"""What agents and creatures can do, with a file for each mechanic."""
