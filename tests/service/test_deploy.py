import json
import re
import subprocess

import kubernetes_validate
import typer
import yaml

from recsieve.cli import app
from tests.service.processes import BIN
from tests.service.sites import ROOT, compose_services


def manifests():
    folder = ROOT / "deploy" / "kubernetes"
    names = yaml.safe_load((folder / "kustomization.yaml").read_text())["resources"]
    return [manifest for name in names for manifest in yaml.safe_load_all((folder / name).read_text())]


def test_the_compose_file_fits_its_schema():
    words = [BIN / "check-jsonschema", "--builtin-schema", "vendor.compose-spec", ROOT / "docker-compose.yml"]
    subprocess.run(words, check=True)


def test_the_kubernetes_manifests_fit_their_schemas():
    for manifest in manifests():
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


def test_kubernetes_runs_the_commands_that_compose_does_and_not_as_root():
    pods = [manifest["spec"]["template"]["spec"] for manifest in manifests() if "template" in manifest["spec"]]
    commands = {pod["containers"][0]["name"]: " ".join(pod["containers"][0]["args"]) for pod in pods}
    assert commands == {
        name: " ".join(service["command"]).replace(" --workers 2", "") for name, service in compose_services().items()
    }
    assert all(pod["securityContext"]["runAsNonRoot"] for pod in pods)


def test_the_cron_job_runs_a_command_that_exists_against_the_recall_service():
    by_kind = {(manifest["kind"], manifest["metadata"]["name"]): manifest["spec"] for manifest in manifests()}
    pod = by_kind["CronJob", "retrain"]["jobTemplate"]["spec"]["template"]["spec"]
    name, *words = pod["containers"][0]["args"]
    options = typer.main.get_command(app).commands[name].make_context(name, words).params
    assert options["url"] == f"http://recall:{by_kind['Service', 'recall']['ports'][0]['port']}"
    assert pod["securityContext"]["runAsNonRoot"]


def test_the_dashboard_plots_only_metrics_that_exist(reader):
    panels = json.loads((ROOT / "deploy" / "grafana" / "dashboard.json").read_text())["panels"]
    queries = " ".join(target["expr"] for panel in panels for target in panel["targets"])
    plotted = {re.sub("_(bucket|count|sum)$", "", name) for name in re.findall(r"recsieve_\w+", queries)}
    assert plotted
    assert plotted <= set(re.findall(r"# TYPE (\w+)", reader.api.get("/metrics").text))
