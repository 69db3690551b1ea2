"""The public functions and types."""

import sys

import pytest

import doctor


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
