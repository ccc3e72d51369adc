"""The demo's story. Every answer that it shows is one that the service has just given."""

import shlex
import subprocess
import sys
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Unpack

import numpy as np
from rich.console import Console
from rich.markup import escape
from rich.table import Table

from bearingdx.client import Client
from bearingdx.client.assets import Asked
from bearingdx.core.errors import BearingdxError, NotFound, Unavailable
from bearingdx.core.simulation import ORDERS, STATES, simulate, write_manifest
from bearingdx.demo import plant
from bearingdx.demo.background import BEARINGDX, BackgroundService
from bearingdx.jobs.child import can_train
from bearingdx.schemas.conditions import Job

MODEL, CONDITION = "simulated", "simulated-1200"
OLD_RPM, NEW_RPM = 1800, 1200
RATE_HZ = 12_000
_TRAINING_SEED, _UPLOAD_SEED, _TEST_SEED = 1, 2, 3

console = Console(highlight=False)


def walk_through(service: BackgroundService, port: int) -> None:
    if not can_train():
        raise Unavailable("The demo trains a model. Install bearingdx with its `train` extra.")
    console.print(
        "The machines in this demo are [bold]simulated[/]: impacts at a bearing's fault frequencies, through "
        "the housing's resonances, in noise. The service, the training and the answers are real."
    )
    url = service.start(port)
    with Client(url, key="", trust_env=False) as client:
        _with_no_labels(service, client, url)
        _with_labels(service, client)
    _say_how_to_go_on(service.home, url)


def _with_no_labels(service: BackgroundService, client: Client, url: str) -> None:
    _step("1. Import the plant's register, and load a month of recordings")
    for asset in (each for each in client.assets() if each.machine in plant.POINTS):
        client.delete_asset(asset.id)
        for condition in asset.conditions:
            with suppress(NotFound):
                client.delete_condition(condition)
    register = plant.write(service.home / "plant")
    _run(service, "remote", "import", str(register), url=url)
    for machine in plant.POINTS:
        _run(service, "remote", "load", str(register.with_name(machine)), "--machine", machine, url=url)

    _step(f"2. See how {plant.FAILING} got worse")
    history = Table("from", "status", "part", "severity", "rms (g)", box=None)
    oldest_first = reversed(list(client.history(plant.FAILING)))
    for (status, severity), run in groupby(oldest_first, lambda each: (each.status, each.severity)):
        first = next(run)
        part, rms = first.part if status == "fault" else None, f"{first.indicators.rms:.2f}"
        history.add_row(f"{first.measured_at:%d %b}", status, part or "-", severity or "-", rms)
    console.print(history)

    _step("3. Hand the planner the work list")
    tasks = Table("asset", "found", "severity", "trend", "also seen at", "what to do", box=None)
    for task in client.worklist():
        found, echoes = task.part or task.kind, ", ".join(task.echoes)
        cells = task.asset, found, task.severity, task.trend, echoes, task.action
        tasks.add_row(*(escape(each or "-") for each in cells))
    console.print(tasks)

    _step(f"4. Give {plant.FAILING} its own classifier, from its healthy recordings alone")
    _adapted(client, client.adapt_asset(plant.FAILING))
    _diagnose_each_state(client, plant.RPM, condition=client.asset(plant.FAILING).conditions[0])


def _with_labels(service: BackgroundService, client: Client) -> None:
    _step(f"5. Where faults are labelled: train a model at {OLD_RPM} rpm")
    if MODEL in (each.name for each in client.models()):
        console.print("The model is there from the last run.")
    else:
        (folder := service.home / "recordings").mkdir(exist_ok=True)
        manifest = write_manifest(folder, OLD_RPM, seconds=12, seed=_TRAINING_SEED)
        _run(service, "train", str(manifest), "--name", MODEL)
    _diagnose_each_state(client, OLD_RPM, model=MODEL)

    _step(f"6. That machine slows to {NEW_RPM} rpm")
    console.print(
        f"An inner-race fault now strikes at {ORDERS['inner'] * NEW_RPM / 60:.0f} Hz, "
        f"where an outer-race one struck at {ORDERS['outer'] * OLD_RPM / 60:.0f} Hz."
    )
    with suppress(NotFound):
        client.delete_condition(CONDITION)
    client.create_condition(CONDITION, MODEL, rpm=NEW_RPM, sample_rate_hz=RATE_HZ)
    before = _diagnose_each_state(client, NEW_RPM, condition=CONDITION)

    _step("7. Upload recordings from the new speed, with no labels, and adapt")
    for state in STATES:
        client.upload(CONDITION, simulate(state, NEW_RPM, 8, RATE_HZ, seed=_UPLOAD_SEED).signal)
    _adapted(client, client.adapt(CONDITION))
    after = _diagnose_each_state(client, NEW_RPM, condition=CONDITION)
    console.print(f"Right at {NEW_RPM} rpm: {before} before and {after} now, of {len(STATES)}.")


def _step(title: str) -> None:
    console.print(f"\n[bold cyan]{title}")


def _run(service: BackgroundService, *arguments: str, url: str = "") -> None:
    _show_command(f"bearingdx {shlex.join(arguments)}")
    environment = service.environment | {"BEARINGDX_URL": url, "no_proxy": "*"}
    if subprocess.run([*BEARINGDX, *arguments], env=environment).returncode:
        raise BearingdxError("The demo stops, since that command failed.")


def _adapted(client: Client, job: Job) -> None:
    job = client.wait(job)
    console.print(escape(f"{job.report.reason if job.report else ''} {job.message}"))


def _diagnose_each_state(client: Client, speed_rpm: float, **whom: Unpack[Asked]) -> int:
    """Show the answer for a recording of each state, and count those that are right."""
    table = Table("truth", "status", "part", "best class", "confidence", "version", "", box=None)
    right = 0
    reasons: list[str] = []
    for state in STATES:
        answer = client.diagnose(simulate(state, speed_rpm, 4, RATE_HZ, seed=_TEST_SEED), **whom)
        is_right = answer.part == ("none" if state == "normal" else state)
        right += is_right
        reasons += answer.reasons[:1]
        table.add_row(
            state,
            answer.status,
            answer.part or "-",
            f"[{'green' if answer.label == state else 'red'}]{answer.label}",
            f"{answer.confidence or 0:.2f}",
            str(answer.model.version or "-"),
            "[green]right" if is_right else "[yellow]no part" if answer.part is None else "[red]wrong",
        )
    console.print(table)
    if reasons:
        console.print(f"The service says: {escape(reasons[0])}")
    return right


def _say_how_to_go_on(home: Path, url: str) -> None:
    sample = home / "inner-race-fault.csv"
    np.savetxt(sample, simulate("inner", NEW_RPM, 4, RATE_HZ, seed=_TEST_SEED).signal, fmt="%.5f")
    _step(f"The service is still running. Its console is at {url}/")
    console.print(f"{url}/docs lists its calls, such as:")
    _show_command(f"curl -F condition={CONDITION} -F {shlex.quote(f'file=@{sample}')} {url}/diagnose")
    console.print("To stop it:")
    _show_command(shlex.join([sys.executable, "-m", "bearingdx", "demo", "--stop", "--home", str(home)]))


def _show_command(command: str) -> None:
    """On one line however long, so that it can be copied."""
    console.print(f"  {command}", markup=False, soft_wrap=True, style="bold")
