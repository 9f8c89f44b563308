import gzip
import json
import socket
import stat

import psutil
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from inrun.hosts.claude.exporter import variables
from inrun.server.tcp.bodies import LARGEST_BODY_BYTES
from inrun.settings import Folders
from inrun.settings.tokens import export_token
from tests.support.otlp import api_request, export, post, server_port
from tests.support.server import Server, inrun, inrun_json

GZIP = {"Content-Encoding": "gzip"}
PROTOBUF = {"Content-Type": "application/x-protobuf"}


def as_protobuf(body):
    return json_format.Parse(body, ExportLogsServiceRequest()).SerializeToString()


def test_it_listens_on_loopback_only_behind_a_private_token_that_outlives_a_restart(sandbox):
    server, file = Server(sandbox), Folders.of_user().token
    token = file.read_text()
    server.restart()

    listening = [tuple(each.laddr) for each in psutil.Process(server.process.pid).net_connections()]
    assert listening == [("127.0.0.1", server_port())]
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (token, 0o600)


def test_each_refusal_names_its_cause_and_stores_nothing(sandbox):
    Server(sandbox)
    good, too_large = export(api_request("a")), b" " * (LARGEST_BODY_BYTES + 1)
    for body, headers, status, cause in [
        (good, {"Authorization": None}, 401, "No token"),
        (good, {"Authorization": "Bearer wrong"}, 401, "Wrong token"),
        (good, {"Authorization": "Bearer é"}, 401, "Wrong token"),
        (good, {"Host": "localhost.example"}, 403, "Foreign Host"),
        (good, {"Origin": "http://site.example"}, 403, "Foreign Origin"),
        (good, {"Origin": "http://127.0.0.1"}, 403, "Foreign Origin"),
        (good, {"Origin": "null"}, 403, "Foreign Origin"),
        (good, {"Content-Type": "text/plain"}, 415, "Content-Type"),
        (good, {"Content-Encoding": "br"}, 415, "Content-Encoding"),
        (good, GZIP, 400, "not valid gzip"),
        (gzip.compress(good)[:-9], GZIP, 400, "not valid gzip"),
        (b"[1", {}, 400, "Not an OTLP"),
        (b'{"x":' + b"[" * 100_000, {}, 400, "Not an OTLP"),
        (good.decode().encode("utf-16"), {}, 400, "is UTF-16"),
        (b"\xff\xff", PROTOBUF, 400, "Not an OTLP"),
        (too_large, {}, 413, "The body is larger"),
        (gzip.compress(too_large), GZIP, 413, "decompressed"),
    ]:
        answer = post(body, headers)
        assert (answer[0], cause in answer[1]["error"]) == (status, True), answer
    assert inrun_json(sandbox, "sources")["sources"] == []
    assert post(good, {"Origin": f"http://127.0.0.1:{server_port()}"}) == (200, {})


def test_the_port_has_no_hook_routes_and_the_export_token_opens_only_the_logs(sandbox):
    Server(sandbox)
    exporter = {"Authorization": f"Bearer {export_token(Folders.of_user().token.read_text())}"}

    assert post(b"", route="/stop") == (404, {"error": "Not Found: POST /stop"})
    assert post(b"", exporter, route="/stop")[0] == 403
    assert post(export(), exporter)[0] == 200


def test_an_export_token_from_another_machine_opens_the_logs_only_while_the_settings_hold_it(sandbox):
    Server(sandbox)
    token = export_token("another machine's")
    exporter = {"Authorization": f"Bearer {token}"}
    assert post(export(), exporter)[0] == 401

    sandbox.write(sandbox.home / ".claude/settings.json", json.dumps({"env": variables(47831, token)}))
    assert post(export(), exporter)[0] == 200
    assert post(b"", exporter, route="/stop")[0] == 403
    assert post(export(), {"Authorization": f"Bearer {export_token('a third')}"})[0] == 401


def test_every_encoding_is_read_a_request_counts_once_and_only_listed_attributes_are_kept(sandbox):
    Server(sandbox)
    private = {"prompt": "my private words", "user.email": "my private address"}
    numbers = api_request("a", input_tokens=10, cost_usd=0.25, **private)
    strings = api_request("b", input_tokens="5", cost_usd="0.5")
    nonsense = api_request("c", input_tokens="1e99", output_tokens=-1, cost_usd="NaN")
    other_event = api_request("d", **{"event.name": "user_prompt"}, **private)
    body = export(numbers, strings, nonsense, other_event, api_request("", input_tokens=1))

    for encoded, headers in ((as_protobuf(body), PROTOBUF), (body, {})):
        assert post(encoded, headers)[0] == post(gzip.compress(encoded), headers | GZIP)[0] == 200
        totals = inrun_json(sandbox, "sources")["totals"]
        assert [totals[name] for name in ("requests", "input", "output", "cost_usd")] == [4, 16, 0, 0.75]
    assert not any(b"my private" in file.read_bytes() for file in Folders.of_user().data.glob("inrun.*"))


def test_a_byte_order_mark_or_half_an_emoji_loses_no_export(sandbox):
    Server(sandbox)
    assert post(b"\xef\xbb\xbf" + export(api_request("a", model="cut \ud83d")))[0] == 200
    assert inrun_json(sandbox, "sources")["totals"]["requests"] == 1


def test_a_taken_port_is_a_warning_and_telemetry_is_not_pointed_at_its_holder(sandbox):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        server = Server(sandbox, "--optimize", "--port", str(port))

    assert f"Warning: Port {port} is taken" in server.process.stderr
    assert "ready: folding" in server.process.stdout
    assert server_port() is None
    assert "is taken" in inrun(sandbox, "telemetry", "on").stderr
    assert not (sandbox.home / ".claude/settings.json").exists()


def test_a_port_out_of_range_is_one_line(sandbox):
    assert inrun(sandbox, "serve", env={"INRUN_PORT": "70000"}).stderr.startswith(
        "inrun: port cannot be 70000"
    )
