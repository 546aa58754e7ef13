"""From residuals to candidates: stretches that may be incidents."""
