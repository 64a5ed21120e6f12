"""The harness's Python half. It runs the code; the C half judges and times it."""
