"""Submissions, their verification, and the site that lists them.

- `packing` turns result folders into a submission, and `submission` reads and verifies one.
- `protocol` says which runs may be submitted, and `results` scores them under each budget.
- `standings` ranks the entries: see `standings.assign_ranks`.
- `downloads`, `website` and `cli` show the standings.
"""
