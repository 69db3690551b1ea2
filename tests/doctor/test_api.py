"""The public functions and types."""

import pickle
import sys

import pytest

import doctor
from tests.samples import CUDNN_LOG


def test_in_a_real_kernel_the_patient_is_the_kernel_and_the_report_is_html(env, monkeypatch):
    from jupyter_client.manager import run_kernel

    monkeypatch.setenv("VIRTUAL_ENV", str(env.prefix))
    shown = []
    with run_kernel(kernel_name="python3") as kernel:
        kernel.execute_interactive("import doctor; doctor.check(quick=True)", output_hook=shown.append, timeout=60)
    (page,) = (message["content"]["data"]["text/html"] for message in shown if message["msg_type"] == "execute_result")
    assert sys.prefix in page and 'class="chain"' in page and "<html" not in page


def test_the_api_refuses_wrong_arguments():
    with pytest.raises(ValueError, match="expect"):
        doctor.check(expect="gpu")


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("Evidence", "text source"),
        ("Finding", "id severity title evidence caused_by framework certain"),
        ("Report", "schema_version version wanted findings validation plan inconclusive ask snapshot"),
        ("Plan", "outcome stack steps newest"),
        ("Stack", "driver_branch python packages requirements conda index"),
        ("Step", "summary safety commands"),
        (
            "Run",
            "framework device status task device_name size startup_seconds first_seconds warm_seconds gflops "
            "error speedup failure detail",
        ),
    ],
)
def test_the_result_types_keep_their_positions(name, fields):
    assert list(getattr(doctor, name).__match_args__[: len(fields.split())]) == fields.split()


def test_a_report_is_the_public_type_and_prints_as_the_screen():
    report = doctor.explain(CUDNN_LOG)
    assert isinstance(report, doctor.Report) and pickle.loads(pickle.dumps(report)) == report
    assert str(report).startswith("From the text") and "cudnn.missing" in repr(report)
