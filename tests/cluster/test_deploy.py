"""The files in deploy/, as far as they can be checked with no Docker engine and no Kubernetes."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import fields
from importlib.resources import files

import jsonschema
import kubernetes_validate
import pytest
import yaml

from rearview_server.api.http.guard import AllowList
from rearview_server.cli.configuration import gather_settings
from rearview_server.settings import Settings
from tests.cluster import programs

DEPLOY = programs.ROOT / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())
MANIFESTS = {
    (manifest["kind"], manifest["metadata"]["name"]): manifest
    for path in KUSTOMIZATION["resources"]
    for manifest in yaml.safe_load_all((DEPLOY / path).read_text())
}
SECRETS = {
    "REARVIEW_API_KEY": "a-key-for-the-test",
    "POSTGRES_PASSWORD": "a-password-for-the-test",
    "REARVIEW_DATABASE_URL": "postgresql://rearview@127.0.0.1/rearview",
}


def run(*command, **variables):
    inherited = {name: value for name, value in os.environ.items() if name not in SECRETS}
    env = inherited | variables
    return subprocess.run(command, capture_output=True, text=True, env=env, timeout=120)


def first_installed(*commands):
    for command in commands:
        # docker may be there without its plugin.
        if shutil.which(command[0]) and (command[0] != "docker" or has_compose_plugin()):
            return command
    return pytest.skip(f"it needs {' '.join(commands[0])}")


def has_compose_plugin():
    return run("docker", "compose", "version").returncode == 0


def pod(name):
    return MANIFESTS["Deployment", name]["spec"]["template"]


def container(name):
    (only,) = pod(name)["spec"]["containers"]
    return only


def in_kubernetes(name):
    """A container's variables, as the kubelet would fill them in."""
    variables = {}
    for entry in container(name)["env"]:
        if "value" in entry:
            value = re.sub(r"\$\((\w+)\)", lambda it: variables[it[1]], entry["value"])
        elif "secretKeyRef" in entry["valueFrom"]:
            value = SECRETS[entry["name"]]
        else:
            value = KUSTOMIZATION["namespace"]
        variables[entry["name"]] = value
    return variables


def in_compose(name):
    return {
        variable: re.sub(r"\$\{(\w+):\?[^}]+\}", lambda it: SECRETS[it[1]], value)
        for variable, value in COMPOSE["services"][name]["environment"].items()
    }


def test_the_compose_file_fits_the_specification():
    schema = files("check_jsonschema") / "builtin_schemas" / "vendor" / "compose-spec.json"
    jsonschema.validate(COMPOSE, json.loads(schema.read_text()))


def test_compose_accepts_the_file_only_with_its_secrets():
    compose = first_installed(["docker", "compose"], ["docker-compose"])
    command = [*compose, "--env-file", os.devnull, "--file", DEPLOY / "compose.yaml", "config"]
    result = run(*command, **SECRETS)
    assert result.returncode == 0, result.stderr
    assert "long random secret" in run(*command).stderr


@pytest.mark.parametrize("version", ["1.30", kubernetes_validate.latest_version()])
def test_the_manifests_fit_the_schemas_of_kubernetes(version):
    for manifest in MANIFESTS.values():
        kubernetes_validate.validate(manifest, version, strict=True)


def test_kustomize_gives_the_proxy_the_configuration_that_is_tested():
    kustomize = first_installed(["kustomize", "build"], ["kubectl", "kustomize"])
    result = run(*kustomize, DEPLOY, KUBECONFIG=os.devnull)
    assert result.returncode == 0, result.stderr
    built = {(it["kind"], it["metadata"]["name"]): it for it in yaml.safe_load_all(result.stdout)}
    (volume,) = built["Deployment", "rearview-proxy"]["spec"]["template"]["spec"]["volumes"]
    configuration = built["ConfigMap", volume["configMap"]["name"]]["data"]
    assert configuration == {"haproxy.cfg": (DEPLOY / "haproxy.cfg").read_text()}


def test_each_selector_picks_one_deployments_pods():
    pods = [pod(name)["metadata"]["labels"] for kind, name in MANIFESTS if kind == "Deployment"]
    for manifest in MANIFESTS.values():
        selector = manifest["spec"]["selector"]
        assert pods.count(selector.get("matchLabels", selector)) == 1


def test_every_variable_and_flag_of_the_nodes_is_a_setting():
    names = {field.name for field in fields(Settings)}
    text = "".join(path.read_text() for path in DEPLOY.rglob("*.*"))
    assert {it.lower() for it in re.findall(r"REARVIEW_(\w+)", text)} <= names
    others = {"host", "username", "namespace", "from-literal", "kustomize"}
    flags = set(re.findall(r"--([a-z][a-z-]+)", text)) - others
    assert {it.replace("-", "_") for it in flags} <= names


@pytest.mark.parametrize(
    ("variables", "host"),
    [
        (in_compose("node"), "proxy:8765"),
        (in_kubernetes("rearview-nodes"), "rearview:8765"),
        (in_kubernetes("rearview-nodes"), "rearview.rearview.svc.cluster.local:8765"),
    ],
)
def test_a_node_takes_its_settings_and_allows_the_proxys_name(variables, host):
    settings = gather_settings({}, variables, None)
    assert settings.database_url
    assert settings.api_key
    assert AllowList.of(settings).has_host(host, reached_at="")


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        (in_compose("proxy"), "node"),
        (in_kubernetes("rearview-proxy"), "rearview-nodes.rearview.svc.cluster.local"),
    ],
)
def test_haproxy_accepts_its_configuration_with_the_nodes_name(variables, name):
    assert variables["NODES_NAME"] == name
    result = run(programs.find("haproxy"), "-c", "-dW", "-f", DEPLOY / "haproxy.cfg", **variables)
    assert result.returncode == 0, result.stderr


def test_kubernetes_names_unready_nodes_to_the_proxy_for_stale_reads():
    service = MANIFESTS["Service", "rearview-nodes"]["spec"]
    assert (service["clusterIP"], service["publishNotReadyAddresses"]) == ("None", True)
