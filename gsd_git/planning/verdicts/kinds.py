"""The audits that a phase can have."""

from typing import NamedTuple

from gsd_git.config import Config

# In an audit of ours: how many plans were done when it was made.
PLANS_AUDITED = "plans_audited"
# The lowest severity at which a threat in one blocks, unless the config says. It is upstream's.
USUAL_BLOCK_ON = "high"


class Audit(NamedTuple):
    # How its file's name ends.
    kind: str
    role: str
    command: str
    # The field of the config that switches it on in the loop.
    switch: str

    def is_on(self, config: Config) -> bool:
        return bool(getattr(config, self.switch))


# By the name of its document, in the order in which the loop runs them.
AUDITS = {
    "code_review": Audit("REVIEW", "code-reviewer", "code-review", "code_review"),
    "security": Audit("SECURITY", "security-auditor", "secure-phase", "security_enforcement"),
    "validation": Audit("VALIDATION", "nyquist-auditor", "validate-phase", "nyquist_validation"),
}
