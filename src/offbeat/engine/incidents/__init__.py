"""From judged candidates to incidents, in the user's own terms."""
