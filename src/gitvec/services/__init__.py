"""The one HTTP client, with retries and redaction."""
