"""A study's configuration, and the jobs that follow from it."""
