"""The static site: its pages, pictures and plot."""
