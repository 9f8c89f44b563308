import os

import pytest

from inrun.errors import InrunError
from inrun.server.metrics import config
from inrun.settings import Folders
from inrun.settings.loading import load_options


def export(url="http://localhost:4318", variables=None):
    folders = Folders.of_user()
    if variables:
        folders.config.mkdir(parents=True)
        folders.otlp_variables.write_text(variables)
    return config.export_of(folders, load_options({"otlp_endpoint": url}))


@pytest.mark.parametrize(
    ("given", "used"),
    [
        ("http://localhost:4318", "http://localhost:4318/v1/metrics"),
        ("https://[::1]/api/v1/otlp/", "https://[::1]/api/v1/otlp/v1/metrics"),
        ("https://otlp.example/v1/metrics", "https://otlp.example/v1/metrics"),
    ],
)
def test_a_base_url_gets_the_route_of_metrics(given, used):
    assert export(given).url == used


@pytest.mark.parametrize(
    ("url", "advice"),
    [
        ("s3cret:4318", "not an HTTP URL"),
        ("grpc://s3cret:4317", "not an HTTP URL"),
        ("http://s3cret:99999", "not an HTTP URL"),
        ("https://ann:s3cret@otlp.example", "otlp.env"),
        ("https://otlp.example/?key=s3cret", "otlp.env"),
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url, advice):
    with pytest.raises(InrunError, match=advice) as refusal:
        export(url)
    assert "s3cret" not in str(refusal.value)


def test_the_environment_wins_over_the_file_of_variables():
    os.environ["OTEL_SERVICE_NAME"] = "from the shell"
    found = export(variables='# ours\n\nexport OTEL_METRIC_EXPORT_INTERVAL="5000"\nOTEL_SERVICE_NAME=filed')
    assert (found.seconds_between, found.variables["OTEL_SERVICE_NAME"]) == (5, "from the shell")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Authorization: s3cret", "Line 1 of .*otlp.env"),
        ("OTEL_EXPORTER_OTLP_HEADERS=Authorization: s3cret", "name=value"),
        ("OTEL_EXPORTER_OTLP_METRICS_HEADERS=key=s3%0As3cret", "name=value"),
        ("OTEL_METRIC_EXPORT_INTERVAL=1m", "Use milliseconds"),
        ("OTEL_METRIC_EXPORT_INTERVAL=0", "Use milliseconds"),
        ("OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=both", "cumulative or delta"),
    ],
)
def test_a_bad_variable_is_refused_without_showing_a_key(line, advice):
    with pytest.raises(InrunError, match=advice) as refusal:
        export(variables=line)
    assert "s3cret" not in str(refusal.value)


def test_a_pipe_in_place_of_the_file_is_refused():
    file = Folders.of_user().otlp_variables
    file.parent.mkdir(parents=True)
    os.mkfifo(file)
    with pytest.raises(InrunError, match="not a regular file"):
        config.export_of(Folders.of_user(), load_options({"otlp_endpoint": "http://127.0.0.1:4318"}))


def test_the_extra_is_needed_only_with_an_endpoint(monkeypatch):
    monkeypatch.setattr(config, "_PACKAGES", ["opentelemetry.not_installed.metrics"])
    assert export("") is None
    with pytest.raises(InrunError, match=r'pip install "\.\[otlp\]"'):
        export()
