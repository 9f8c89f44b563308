"""Tells a link to well-known documentation, whose addresses are stable and which a model knows by heart."""

import re

# Sites, with their subdomains, that are mostly documentation.
_MANUALS = """
    cppreference.com docs.rs git-scm.com gnu.org go.dev golang.org hexdocs.pm ietf.org kernel.org
    kubernetes.io man7.org nodejs.org php.net postgresql.org python.org react.dev readthedocs.io
    rfc-editor.org ruby-doc.org rust-lang.org sqlite.org typescriptlang.org vuejs.org w3.org whatwg.org
    conventionalcommits.org semver.org
"""
# Makers whose sites hold much else, so that the address must also say that it is documentation.
_MAKERS = """
    amazon.com android.com anthropic.com apache.org apple.com astral.sh atlassian.com bun.com bun.sh
    claude.com cloudflare.com cursor.com deno.com djangoproject.com docker.com eslint.org github.com
    gitlab.com google.com hashicorp.com microsoft.com mozilla.org mysql.com nextjs.org nginx.org npmjs.com
    openai.com opencode.ai oracle.com playwright.dev pytest.org redis.io rubyonrails.org slack.com stripe.com
    tailwindcss.com vercel.com visualstudio.com
"""


def _on_any_of(sites: str) -> re.Pattern[str]:
    return re.compile(rf"https?://(?:[\w-]+\.)*(?:{'|'.join(map(re.escape, sites.split()))})(?:[/?#]|$)")


_MANUAL, _MAKER = _on_any_of(_MANUALS), _on_any_of(_MAKERS)
_SAYS_SO = re.compile(
    r"https?://(?:(?:docs?|developers?|learn)\.|[^/]++/(?:[a-z]{2}/)?(?:docs?|documentation|manual)(?:[/?#]|$))"
)


def is_well_known(url: str) -> bool:
    url = url.lower()
    return bool(_MANUAL.match(url) or (_MAKER.match(url) and _SAYS_SO.match(url)))
