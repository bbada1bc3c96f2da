"""The archive of a study that reviewers get, and the comparisons that check it."""
