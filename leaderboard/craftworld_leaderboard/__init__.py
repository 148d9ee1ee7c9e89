"""Submissions, their verification, and the site that lists them."""
