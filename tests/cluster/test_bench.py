import json

from click.testing import CliRunner

from rearview_server.cli.main import rearview
from tests.cluster.postgres import query


def test_a_scenario_measures_leaves_nothing_and_refuses_a_database_in_use(postgres, tmp_path):
    url, output = postgres.new_database(), tmp_path / "figures.json"
    command = ["bench", "targets", "cluster-search", "--scale=0.001", f"--output={output}"]
    command += [f"--database-url={url}", f"--database-pid={postgres.pid}"]
    result = CliRunner().invoke(rearview, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    figures = json.loads(output.read_text())["scenarios"]["cluster-search"]["figures"]
    assert [figure["fault"] for figure in figures] == [""] * 6
    for figure in figures:
        costs = figure["details"]
        assert figure["measured"] == costs["node_cpu_ms"] / costs["single_cpu_ms"]
        assert costs["head_checks"] > 0
        assert costs["database_cpu_ms"] is not None
    assert query(url, "SELECT name FROM rearview.namespaces WHERE name IS NOT NULL") == []

    query(url, "INSERT INTO rearview.namespaces (namespace, name) VALUES ('hash', 'acme')")
    result = CliRunner().invoke(rearview, command, catch_exceptions=False)
    assert result.exit_code == 1
    assert "has namespaces outside bench/" in result.output
