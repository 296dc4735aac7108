"""The real MLflow, started as its pod would be, on the real PostgreSQL and moto's S3, and the pipeline's steps."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests

from gpuyard.sandbox import programs
from gpuyard.sandbox.aws import client
from gpuyard.sandbox.processes import Processes, free_port, listening
from support.sandbox_fixtures import eventually
from support.services import object_store, of_services, pipeline, render_edited

pytestmark = [pytest.mark.full, pytest.mark.long]

PASSWORD = "p@ss/w:rd $(HOME)"
SECRETS = {"PGPASSWORD": PASSWORD, "AWS_ACCESS_KEY_ID": "lab", "AWS_SECRET_ACCESS_KEY": "hunter2"}


@pytest.fixture(scope="module")
def postgres():
    """The port of a real PostgreSQL.

    PostgreSQL refuses to run as root, so root installs it again, outside its home folder, and runs it as `nobody`.
    """
    prefix, port, user = programs.environment("postgres"), free_port(), {}
    with tempfile.TemporaryDirectory(dir="/tmp") as name, Processes() as processes:
        folder = Path(name)
        if os.geteuid() == 0:
            with pytest.MonkeyPatch.context() as patch:
                (folder / "conda").symlink_to(programs.cache_folder() / "conda")
                patch.setenv("GPUYARD_CACHE", name)
                prefix, user = programs.environment("postgres"), {"user": "nobody"}
            shutil.chown(folder, "nobody")
        (folder / "password").write_text(PASSWORD)
        options = {"cwd": folder, "env": {"TZ": "GMT", "PGPASSWORD": PASSWORD}, **user}
        create = ["data", "--username=mlflow", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "-EUTF8"]
        subprocess.run([prefix / "bin/initdb", *create], check=True, **options)
        address = ["-h", "127.0.0.1", "-p", str(port)]
        with processes.running([prefix / "bin/postgres", "-Ddata", *address, "-k", "", "-F"], **options):
            eventually(
                lambda: not subprocess.call([prefix / "bin/createdb", *address, "-Umlflow", "mlflow"], **options)
            )
            yield port


@pytest.fixture(scope="module")
def mlflow(postgres, cloud, tmp_path_factory):
    folder, port, s3 = tmp_path_factory.mktemp("mlflow"), free_port(), client(cloud, "s3", "us-east-1")
    s3.create_bucket(Bucket="mlflow-artifacts")
    spec = {
        "database": {"host": "127.0.0.1", "port": postgres, "password": PASSWORD, "tls": False},
        "objectStore": object_store("mlflow-artifacts", s3.meta.endpoint_url),
    }
    resources = of_services(render_edited("existing", {"services": {"mlflow": spec}}))
    pod = resources.one("Deployment")["inputs"]["spec"]["template"]["spec"]
    known = SECRETS | {"POD_IP": "10.1.2.3"}
    env = {each["name"]: each.get("value") or known[each["name"]] for each in pod["containers"][0]["env"]}
    env |= {
        "PATH": f"{programs.environment('mlflow')}/bin:/usr/bin",
        "HOME": str(folder),
        "AWS_EC2_METADATA_DISABLED": "true",
    }

    def command(container):
        """The container's command, with a local address, port and folder in place of the pod's."""
        local = {"0.0.0.0": "127.0.0.1", "5000": str(port), "/tmp/metrics": str(folder / "metrics")}
        return [local.get(word, word).replace("$(POD_IP)", env["POD_IP"]) for word in container["command"]]

    def initialise():
        return subprocess.run(command(pod["initContainers"][0]), env=env, cwd=folder, capture_output=True, text=True)

    assert (first := initialise()).returncode == 0, first.stderr
    with Processes() as processes, requests.Session() as session:
        processes.start(command(pod["containers"][0]), folder / "mlflow.log", env)
        processes.wait_until(lambda: listening(port), folder / "mlflow.log")
        session.trust_env, url = False, f"http://127.0.0.1:{port}"
        eventually(lambda: session.get(url + pod["containers"][0]["readinessProbe"]["httpGet"]["path"]).ok)
        yield SimpleNamespace(url=url, session=session, s3=s3, log=folder / "mlflow.log", initialise=initialise)


def test_a_later_start_upgrades_the_schema_that_the_first_one_made(mlflow):
    again = mlflow.initialise()
    assert again.returncode == 0 and "Updating database tables" in again.stderr


def step(name, environment, folder, accuracy="", **env):
    (source,) = (each["script"]["source"] for each in pipeline()["spec"]["templates"] if each["name"] == name)
    source = source.replace("/tmp/", f"{folder}/").replace("{{inputs.parameters.accuracy}}", accuracy)
    least = pipeline()["spec"]["arguments"]["parameters"][0]["value"]
    command = [
        programs.program(environment, "python"),
        "-c",
        source.replace("{{workflow.parameters.least-accuracy}}", least),
    ]
    env |= {"HOME": str(folder), "USER": "trainer", "MLFLOW_DISABLE_TELEMETRY": "true", "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)


def test_a_job_without_credentials_logs_a_run_and_an_artifact_and_registers_a_model(mlflow, tmp_path):
    assert step("train", "torch", tmp_path).returncode == 0
    accuracy = (tmp_path / "accuracy").read_text()
    assert step("gate", "mlflow", tmp_path, accuracy).returncode == 0
    registered = step("register", "mlflow", tmp_path, accuracy, MLFLOW_TRACKING_URI=mlflow.url)
    assert registered.returncode == 0, registered.stderr

    (stored,) = mlflow.s3.list_objects_v2(Bucket="mlflow-artifacts")["Contents"]
    assert (
        mlflow.s3.get_object(Bucket="mlflow-artifacts", Key=stored["Key"])["Body"].read()
        == (tmp_path / "model.pt").read_bytes()
    )
    api = f"{mlflow.url}/api/2.0/mlflow"
    (version,) = mlflow.session.get(f"{api}/model-versions/search").json()["model_versions"]
    run = mlflow.session.get(f"{api}/runs/get", params={"run_id": stored["Key"].split("/")[1]}).json()["run"]
    assert (version["name"], run["data"]["metrics"][0]["value"]) == ("classifier", float(accuracy))
    assert PASSWORD not in mlflow.log.read_text()


@pytest.mark.parametrize("accuracy", ["0.89", "nan"])
def test_the_gate_stops_a_poor_model(tmp_path, accuracy):
    assert re.search("below 0.9", step("gate", "mlflow", tmp_path, accuracy).stderr)


@pytest.mark.parametrize(
    ("host", "path", "status"),
    [
        ("mlflow.mlflow.svc:5000", "/api/2.0/mlflow/experiments/get?experiment_id=0", 200),
        ("10.1.2.3:5000", "/metrics", 200),
        ("elsewhere.example:5000", "/api/2.0/mlflow/experiments/get?experiment_id=0", 403),
    ],
)
def test_it_answers_teams_and_prometheus_by_the_names_that_they_use_and_by_no_other(mlflow, host, path, status):
    assert mlflow.session.get(mlflow.url + path, headers={"Host": host}).status_code == status
