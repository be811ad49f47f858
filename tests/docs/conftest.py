import tarfile

import pytest


@pytest.fixture(scope="session")
def sample(data, checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    (folder / "tau2/runs").mkdir(parents=True)
    for path in ["dtap", "tau2/tasks-v1.0.1", *(f"tau2/runs/airline_gpt-4.1{s}.json" for s in ("", "-sft"))]:
        (folder / path).symlink_to(data / path)
    (folder / "whole").symlink_to(data)
    (folder / "tau2-bench").symlink_to(checkout)
    with tarfile.open(data / "agentdojo/gpt-4o-mini-2024-07-18.tar.gz") as archive:
        chosen = [member for member in archive if "/banking/user_task_0/" in member.name]
        archive.extractall(folder / "agentdojo", chosen, filter="data")
    return folder
