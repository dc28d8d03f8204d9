"""The one reader of what has been said about work: verifications, tests and audits."""
