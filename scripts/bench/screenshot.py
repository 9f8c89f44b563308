"""Takes the README's picture, from a scripted run of the real Claude Code.

PYTHONPATH=scripts .venv/bin/python -m bench.screenshot .hosts/claude-VERSION/bin/claude docs/page.png
"""

import sys
from pathlib import Path

from bench.browser import chromium, page_address
from inrun.probe import Bash, Call, ClaudeCode, Edit, Read, Script, ScriptedModel, Write
from inrun.proof import scratch_sandbox, serving

_TASK = "Fix the rounding of cart totals, and check tax and shipping for the same mistake."
_TEST = """import unittest, cart
class Totals(unittest.TestCase):
    def test_rounding(self):
        self.assertEqual(cart.total([0.1, 0.2]), 0.3)
"""


def main(claude: Path, picture: Path) -> None:
    with scratch_sandbox() as sandbox, ScriptedModel() as model, chromium() as browser:
        for name, length in {"cart": 260, "tax": 420, "rates": 900, "shipping": 180}.items():
            rules = "".join(f"RULE_{n} = dict({name}={n}, rate=0.0{n})\n" for n in range(length))
            sandbox.write(f"{name}.py", f"def total(prices):\n    return sum(prices)\n{rules}")
        sandbox.write("test_cart.py", _TEST)
        host = ClaudeCode(claude, sandbox, model)
        with serving(sandbox, "--optimize") as server:
            task = _script(model)
            host.run(f"{_TASK} {task.marker}", args=["--model", "claude-sonnet-4-5"])
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(page_address(server))
            page.wait_for_selector("[aria-label=Handoff]")
            bottom = page.locator(".stage").evaluate("(stage) => stage.getBoundingClientRect().bottom + 9")
            page.screenshot(path=picture, clip={"x": 0, "y": 0, "width": 1440, "height": bottom})


def _script(model: ScriptedModel) -> Script:
    def delegate(description: str, script: Script) -> Call:
        brief = {"description": description, "prompt": script.prompt, "subagent_type": "general-purpose"}
        return Call("Agent", {**brief, "run_in_background": False})

    def rounding(file: str, digits: str) -> Edit:
        return Edit(file, "return sum(prices)", f"return round(sum(prices){digits})")

    tests = Bash("python -B -m unittest")
    tax = model.script(Read("tax.py"), Read("rates.py"), rounding("tax.py", ", 2"), Read("tax.py"), "Fixed.")
    shipping = model.script(Read("shipping.py"), Bash("cat zones.csv"), Read("cart.py"), "No mistake here.")
    notes = model.script(Read("tax.py"), Write("NOTES.md", "Totals are rounded to cents.\n"), "Written.")
    return model.script(
        *(Read("cart.py"), tests, rounding("cart.py", ""), tests),
        *(Edit("cart.py", "(prices))", "(prices), 2)"), Read("cart.py"), tests),
        [delegate("Check the tax rules", tax), delegate("Check shipping", shipping)],
        delegate("Write the release notes", notes),
        *(Read("NOTES.md"), tests),
        "Totals are now rounded to cents.",
    )


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
