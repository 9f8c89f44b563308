"""The ways in which a Bun preload breaks Claude Code or Bun, and that inrun's does not."""

import json

import pytest

from inrun.hosts.claude.summaries import SWITCH
from inrun.hosts.claude.summaries.preload import preload_option, preload_path, wrapper_path
from inrun.install.uninstall import uninstall
from inrun.probe import Bash, ClaudeCode, Do
from tests.conftest import on_every_claude
from tests.support.summaries import deploy, move_home

pytestmark = pytest.mark.host


@pytest.fixture
def folders(sandbox, monkeypatch, bun_binary, host_binary):
    move_home(sandbox, monkeypatch, "Zoë O'Neil")
    sandbox.put_on_path(bun_binary)
    sandbox.put_on_path(host_binary("claude-2.1.312"))
    sandbox.write("main.js", 'console.log("bun ran");')
    sandbox.write("package.json", '{"scripts": {"start": "bun main.js"}}')
    return deploy()


def marked_pids(folders):
    return [int(marker.stem) for marker in folders.markers.glob("*.json")]


def test_bun_install_and_bun_run_still_do_their_work(sandbox, folders):
    sandbox.write("local/package.json", '{"name": "local"}')
    sandbox.write("package.json", '{"scripts": {"x": "echo x ran"}, "dependencies": {"local": "file:local"}}')
    env = {"BUN_OPTIONS": preload_option(folders)}
    assert sandbox.run(["bun", "install"], env).exit_code == 0
    assert (sandbox.project / "node_modules/local").exists()
    assert sandbox.run(["bun", "run", "x"], env).stdout == "x ran\n"


def test_it_loads_from_a_home_with_a_space_beside_the_users_own_preload(sandbox, folders):
    own = sandbox.write("own.js", 'console.log("own preload");')
    process = sandbox.run([wrapper_path(folders), "--version"], {"BUN_OPTIONS": f"--preload={own}"})
    assert process.stdout == "own preload\n2.1.312 (Claude Code)\n"
    assert marked_pids(folders) == [process.pid]


@pytest.mark.parametrize("fate", ["deleted", "damaged", "uninstalled", "purged"])
def test_old_bun_options_break_nothing_when_the_preload_is(fate, sandbox, folders):
    env = {"BUN_OPTIONS": f"--smol {preload_option(folders)}", "PATH": f"{folders.bin}:{sandbox.env['PATH']}"}
    if fate == "deleted":
        preload_path(folders).unlink()
    elif fate == "damaged":
        preload_path(folders).write_text("function (")
    else:
        uninstall(folders, purge=fate == "purged")
    process = sandbox.run(["sh", "-c", "claude --version; bun run --silent start"], env)
    assert (process.stdout, process.stderr) == ("2.1.312 (Claude Code)\nbun ran\n", "")


def test_the_settings_get_no_bun_options_since_only_the_hosts_children_would_load_it(folders, sandbox):
    assert json.loads((sandbox.home / ".claude/settings.json").read_text()) == {"env": {SWITCH: "1"}}


@on_every_claude
def test_the_agents_own_bun_works_before_and_after_a_purge(claude_binary, sandbox, model, folders):
    sandbox.put_on_path(claude_binary)
    markers = []
    script = model.script(
        Bash("printenv BUN_OPTIONS; bun main.js"),
        Do(lambda: markers.extend(marked_pids(folders))),
        Do(lambda: uninstall(folders, purge=True)),
        Bash("bun main.js"),
    )
    run = ClaudeCode(wrapper_path(folders), sandbox, model).run(script)
    assert script.last.results == [f"{preload_option(folders)}\nbun ran", "bun ran"]
    assert set(markers) <= {run.process.pid}


def test_a_version_that_ignores_the_preload_starts_and_leaves_no_marker(sandbox, folders, host_binary):
    sandbox.put_on_path(host_binary("claude-2.1.358"))
    assert sandbox.run([wrapper_path(folders), "--version"]).stdout == "2.1.358 (Claude Code)\n"
    assert marked_pids(folders) == []


def test_another_bun_program_pays_for_no_module_at_start_up(sandbox, folders):
    spy = 'let n = 0; new Function("require", await Bun.file(Bun.argv[2]).text())(() => n++);'
    program = sandbox.write("spy.js", f"{spy} console.log(n);")
    assert sandbox.run(["bun", program, preload_path(folders)]).stdout == "0\n"
