import json

from click.testing import CliRunner

from rearview_server.bench.targets.suite import CLUSTER_SCENARIOS
from rearview_server.cli.main import rearview
from tests.cluster.postgres import query


def test_the_scenarios_measure_leave_nothing_and_refuse_a_database_in_use(postgres, tmp_path):
    url, output = postgres.new_database(), tmp_path / "figures.json"
    command = ["bench", "targets", "--scale=0.001", f"--output={output}", *CLUSTER_SCENARIOS]
    command += [f"--database-url={url}", f"--database-pid={postgres.pid}"]
    result = CliRunner().invoke(rearview, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    writes, searches, loads = (
        scenario["figures"] for scenario in json.loads(output.read_text())["scenarios"].values()
    )
    assert [it for it in writes + searches + loads if it["fault"] or it["measured"] is None] == []
    assert writes[0]["met"] is None
    assert writes[0]["details"]["commits"] >= 1
    assert min(writes[0]["details"][it] for it in ("wal_bytes", "row_bytes")) > 0
    assert all(search["details"]["head_checks"] > 0 for search in searches)
    assert query(url, "SELECT name FROM rearview.namespaces WHERE name IS NOT NULL") == []

    query(url, "INSERT INTO rearview.namespaces (namespace, name) VALUES ('hash', 'acme')")
    result = CliRunner().invoke(rearview, command, catch_exceptions=False)
    assert result.exit_code == 1
    assert "has namespaces outside bench/" in result.output
