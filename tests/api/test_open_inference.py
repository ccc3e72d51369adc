"""The Open Inference Protocol, through NVIDIA's client as it comes, and on the wire."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tritonclient.http as triton
from tests.servers import WITH_STAND_IN, installed
from tests.toy import add_toy
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from bearingdx.core.simulation import ORDERS, simulate
from bearingdx.schemas.diagnosis import Diagnosis
from bearingdx.store import keys

OUTPUTS = ("probabilities", "status", "part", "label", "diagnosis")
ROWS = np.stack([simulate(state, 1797, seconds=1).signal[:2048] for state in ("outer", "inner", "normal")])
ROWS[2] = 0.5
WINDOW = ROWS[:1]
LENGTH = "Inference-Header-Content-Length"


def connect(server):
    return triton.InferenceServerClient(server.url.removeprefix("http://"), network_timeout=120)


@pytest.fixture
def client(server):
    with connect(server) as client:
        yield client


def tensor(rows, binary=True):
    made = triton.InferInput("windows", list(rows.shape), np_to_triton_dtype(rows.dtype))
    return [made.set_data_from_numpy(rows, binary_data=binary)]


def texts(result, name):
    return [each.decode() if isinstance(each, bytes) else each for each in result.as_numpy(name)]


def diagnoses(result):
    return [Diagnosis.model_validate_json(each) for each in texts(result, "diagnosis")]


@pytest.mark.parametrize("binary_in", [False, True])
@pytest.mark.parametrize("binary_out", [False, True])
def test_each_pairing_gives_the_answers_of_diagnose(server, client, binary_in, binary_out):
    expected = [server.client.diagnose(row, model="cwru", rpm=1797) for row in ROWS]
    wanted = [triton.InferRequestedOutput(name, binary_data=binary_out) for name in OUTPUTS]
    result = client.infer(
        "cwru", tensor(ROWS, binary_in), outputs=wanted, request_id="r-1", parameters={"rpm": 1797}
    )
    got = diagnoses(result)
    for one, alone in zip(got, expected, strict=True):
        # A window's place in its batch may change how float32 rounds.
        rounded = {name: getattr(alone, name) for name in ("confidence", "probabilities", "novelty")}
        assert all(getattr(one, name) == pytest.approx(rounded[name], abs=1e-5) for name in rounded)
        assert one.model_copy(update=rounded) == alone
    assert expected[2].status == "sensor_fault"
    for name in ("status", "part", "label"):
        assert texts(result, name) == [getattr(each, name) or "" for each in expected]
    probabilities = [list(each.probabilities.values()) for each in got[:2]] + [[0] * 10]
    np.testing.assert_array_equal(result.as_numpy("probabilities"), np.float32(probabilities), strict=True)
    assert all(("data" in result.get_output(name)) != binary_out for name in OUTPUTS)
    assert result.get_response()["id"] == "r-1"


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
def test_the_clients_defaults_and_options_work(server, client, compression):
    options = {"priority": 1, "timeout": 10**6, "sequence_id": 7, "model_version": "1"}
    result = client.infer(
        "toy", tensor(np.float64(WINDOW)), request_compression_algorithm=compression, **options
    )
    assert [each["name"] for each in result.get_response()["outputs"]] == list(OUTPUTS)
    assert diagnoses(result) == [server.client.diagnose(WINDOW[0], model="toy")]


def test_probes_and_metadata_describe_what_answers(client, pump):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    assert [client.is_model_ready(name) for name in ("toy", pump, "none")] == [True, True, False]
    for name, points in (("toy", 2048), (pump, 4096)):
        metadata = client.get_model_metadata(name)
        assert metadata["inputs"] == [{"name": "windows", "datatype": "FP32", "shape": [-1, points]}]
        rows = simulate("normal", 1200, seconds=1).signal[None, :points]
        answered = client.infer(name, tensor(rows)).get_response()["outputs"]
        assert [(each["name"], each["datatype"], each["shape"][1:]) for each in answered] == [
            (each["name"], each["datatype"], each["shape"][1:]) for each in metadata["outputs"]
        ]


def test_a_long_row_is_a_recording_with_the_conditions_defaults(server, client, pump):
    signal, bearing = (
        simulate("outer", 1200, seconds=4, sample_rate_hz=24_000).signal,
        {"orders": dict(ORDERS)},
    )
    [got] = diagnoses(client.infer(pump, tensor(signal), parameters={"bearing": json.dumps(bearing)}))
    assert got == server.client.diagnose(signal, condition=pump, bearing=bearing)
    assert (got.evidence.part, got.sample_rate_hz) == ("outer", 24_000)


def test_keys_apply_and_only_the_active_version_answers(site):
    add_toy(site)
    with site.store.write() as session:
        manager, user = (
            {"Authorization": f"Bearer {keys.add(session, scope, scope)[1]}"} for scope in ("manage", "use")
        )
    server = site.start_server(program=WITH_STAND_IN).connect(site, headers=manager)
    server.client.create_condition("pump", "toy", rpm=1200)
    with connect(server) as client:
        assert client.is_server_ready()
        with pytest.raises(InferenceServerException, match=r"\[401\] This call needs an API key"):
            client.infer("pump", tensor(WINDOW))
        assert "model_version" not in client.infer("pump", tensor(WINDOW), headers=user).get_response()
        assert not client.is_model_ready("pump", "1", headers=user)

        server.client.wait(server.client.adapt("pump"))
        result = client.infer("pump", tensor(WINDOW), model_version="1", headers=user)
        assert (result.get_response()["model_version"], texts(result, "label")) == ("1", ["ball"])
        assert client.get_model_metadata("pump", headers=user)["versions"] == ["1"]
        with pytest.raises(InferenceServerException, match=r"\[404\].*Version 1 is\."):
            client.infer("pump", tensor(WINDOW), model_version="2", headers=user)


def as_json(outer=None, **changes):
    given = {"name": "windows", "datatype": "FP32", "shape": [1, 2048], "data": WINDOW[0].tolist()} | changes
    return {"content": json.dumps({"inputs": [given]} | (outer or {})).encode()}


def as_binary(content, size=None, length=None, **changes):
    header = as_json(data=None, parameters={"binary_data_size": size or len(content)}, **changes)["content"]
    return {"content": header + content, "headers": {LENGTH: length or str(len(header))}}


def compressed(content, encoding="gzip"):
    return {"content": content, "headers": {"Content-Encoding": encoding}}


def test_data_may_be_nested_and_outputs_of_both_kinds_may_mix(server):
    outputs = [{"name": "status", "parameters": {"binary_data": False}}, {"name": "label"}]
    asked = {"outputs": outputs, "parameters": {"binary_data_output": True}}
    response = server.http.post("/v2/models/toy/infer", **as_json(asked, shape=[3, 2048], data=ROWS.tolist()))
    length = int(response.headers[LENGTH])
    assert json.loads(response.content[:length])["outputs"][0]["data"] == [
        "healthy",
        "healthy",
        "sensor_fault",
    ]
    assert response.content[length:] == b"\6\0\0\0normal" * 2 + bytes(4)


BYTES = WINDOW.tobytes()
REFUSED = {
    "no JSON": ({"content": BYTES}, 400, "not valid JSON"),
    "no inputs": ({"content": b"{}"}, 400, "inputs"),
    "another input": (as_json(name="x"), 400, "'windows'"),
    "another output": (as_json({"outputs": [{"name": "logits"}]}), 400, "'probabilities'"),
    "another datatype": (as_json(datatype="BYTES"), 400, "'FP32'"),
    "classification": (
        as_json({"outputs": [{"name": "label", "parameters": {"classification": 2}}]}),
        400,
        "classification",
    ),
    "a misspelt rate": (as_json({"parameters": {"sample_rate": 1}}), 400, "sample_rate_hz"),
    "a misplaced rate": (as_json(parameters={"sample_rate_hz": 1}), 400, "sample_rate_hz"),
    "an asset": (as_json({"parameters": {"asset": "fan"}}), 400, "asset is not a known field"),
    "too few numbers": (as_json(shape=[2, 2048]), 400, "4096 numbers, but 2048"),
    "ragged rows": (as_json(shape=[2, 2], data=[[1], [2, 3, 4]]), 400, "2 numbers in each row"),
    "too short": (as_json({"parameters": {"sample_rate_hz": 24000}}), 400, "needs 4096"),
    "no data": (as_json(data=None), 400, "either `data`"),
    "text as data": (as_json(data="1, 2"), 400, "list of numbers"),
    "a boolean": (as_json(shape=[3], data=[0.5, 2, True]), 400, "position 2"),
    "NaN": (as_binary(BYTES[:-4] + np.float32("nan").tobytes()), 400, "position 2047"),
    "leftover bytes": (as_binary(BYTES + b"x", size=8192), 400, "8193 bytes follow"),
    "missing bytes": (as_binary(BYTES[:-4]), 400, "8192 bytes, but 8188"),
    "a length past the end": (as_binary(BYTES, length="99999"), 400, LENGTH),
    "a negative length": (as_binary(BYTES, length="-5"), 400, LENGTH),
    "a negative shape": (as_binary(BYTES, shape=[-1, -2048]), 400, "shape"),
    "a vast shape": (as_binary(BYTES, shape=[2**40, 2**40]), 413, "limit"),
    "a column": (as_binary(BYTES, shape=[2048, 1]), 413, "2,048 rows"),
    "rows that resample to too much": (
        as_json({"parameters": {"sample_rate_hz": 1}}, shape=[2, 2048], data=ROWS[:2].tolist()),
        413,
        "limit",
    ),
    "long JSON": ({"content": b" " * (2**21 + 1)}, 413, "2,097,152"),
    "long JSON before bytes": ({"content": b" " * 2**22, "headers": {LENGTH: str(2**22)}}, 413, "2,097,152"),
    "long bytes": (as_binary(bytes(2**22)), 413, "4,194,304"),
    "inflates too far": (compressed(gzip.compress(bytes(2**21))), 413, "inflates"),
    "not compressed": (compressed(BYTES), 400, "not compressed"),
    "cut short": (compressed(gzip.compress(as_json()["content"])[:-4]), 400, "cut short"),
    "another encoding": (compressed(BYTES, "br"), 415, "gzip"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refusal_names_its_cause_in_the_protocols_shape(server, case):
    request, status, said = REFUSED[case]
    response = server.http.post("/v2/models/toy/infer", **request)
    assert (response.status_code, list(response.json())) == (status, ["error"])
    assert said in response.json()["error"]


@pytest.mark.parametrize(
    ("path", "status"),
    [("/v2/models/none", 404), ("/v2/models/toy/config", 404), ("/v2/models/toy/infer", 405)],
)
def test_the_frameworks_own_errors_have_that_shape_too(server, path, status):
    response = server.http.get(path)
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_the_example_of_the_docs_page_runs(server, capsys):
    page = (Path(__file__).parents[2] / "docs/open-inference.md").read_text()
    example = page.split("```python")[1].split("```")[0]
    exec(example.replace("127.0.0.1:8000", server.url.removeprefix("http://")), {})
    assert capsys.readouterr().out.strip() == example.rpartition("# ")[2].strip()


def test_kserves_own_client_sees_liveness_and_infers(server, tmp_path):
    python = installed(
        os.environ.get("BEARINGDX_TEST_KSERVE", "kserve, and name its Python in BEARINGDX_TEST_KSERVE")
    )
    np.save(tmp_path / "rows.npy", ROWS)
    command = [python, "-I", Path(__file__).with_name("kserve_client.py"), server.url, tmp_path / "rows.npy"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"no_proxy": "127.0.0.1"})
    assert done.returncode == 0, done.stderr
    expected = [server.client.diagnose(row, model="cwru", rpm=1797).status for row in ROWS]
    assert json.loads(done.stdout) == {"probes": [True, True, True, False], "statuses": [expected] * 4}


def test_what_kserves_client_needs_is_on_the_wire(server):
    assert server.http.get("/v2/health/live").json()["live"] is True
    given = {"name": "windows", "shape": [2048], "datatype": "FP32", "data": WINDOW[0].tolist()}
    answer = server.http.post("/v2/models/toy/infer", json={"model_name": "toy", "inputs": [given]})
    assert answer.json()["model_name"] == "toy"


def test_a_range_of_speeds_gives_the_answer_of_diagnose(server, client):
    signal = simulate("outer", 1797, seconds=2).signal
    fields = {"sample_rate_hz": 12_000, "rpm_min": 1500, "rpm_max": 2000, "bearing": "6205"}
    (got,) = diagnoses(client.infer("toy", tensor(signal[None]), parameters=fields))
    alone = server.http.post("/diagnose?model=toy", json={"signal": signal.tolist(), **fields})
    assert got.evidence is not None
    assert got == Diagnosis.model_validate_json(alone.content)
