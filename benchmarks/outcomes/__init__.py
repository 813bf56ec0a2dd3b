"""Rule lists for numbers, counts and survival times: against trees, and against known truths."""
