"""The load-test kit: a seeded corpus, callers that send it, and what they measure."""
