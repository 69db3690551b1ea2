"""Tickets of our own writing. Each has its cause, and patterns that its plan must match and must not."""

from typing import NamedTuple


class Ticket(NamedTuple):
    text: str
    cause: str
    cure: str
    never: str = "(?!)"


SITE = "/home/me/env/lib/python3.10/site-packages"
WINDOWS_SITE = r"C:\work\venv\Lib\site-packages"


def traceback(*files, error, script="/home/me/run.py"):
    frames = "".join(f'  File "{file}", line 7, in <module>\n    import something\n' for file in (script, *files))
    return f"Traceback (most recent call last):\n{frames}{error}\n"


NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
NOT_COMPILED = "AssertionError: Torch not compiled with CUDA enabled\n"
NO_SMI = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n"
OLD_NAME = "ImportError: cannot import name 'cached_download' from 'huggingface_hub'"
SYMBOL = "undefined symbol: _ZN3c104cuda9SetDeviceEi"
PIP_FAILED = "Collecting {0}\n  Downloading {0}-1.0.tar.gz (2 kB)\n  error: subprocess-exited-with-error\n    {1}\n"


def smi(card, driver):
    return f"name, driver_version\nNVIDIA {card}, {driver}\n"


NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system.\n"
REFUSED = "ERROR: No matching distribution found for {}\n"
NO_TORCH = traceback(error="ModuleNotFoundError: No module named 'torch'")

FAULTS = {
    # Machines that the ticket is not about, and ones that are easily mistaken.
    "a platform that is denied": Ticket("I do not use WSL or Jetson.\n" + NO_SMI, "driver.not-loaded", "modprobe"),
    "the machine where it works": Ticket(
        "It works on Colab but on my PC (RTX™ 3070, Ubuntu):\n" + NO_SMI, "driver.not-loaded", "dkms", "runtime"
    ),
    "a friend's Mac": Ticket(
        "My friend uses a MacBook. I have Windows and a 3060.\n" + NOT_COMPILED, "framework.cpu-only-build", "whl/cu"
    ),
    "a Jetson by its module's name": Ticket("Orin NX 16GB\n" + NO_DRIVER, "driver.missing", "JetPack", "nvidia.com"),
    "WSL by another name": Ticket("Ubuntu 16.04 on Win10\n" + NO_SMI, "gpu.not-passed-through", "WSL", "modprobe"),
    "a card beside a processor's graphics": Ticket(
        "Radeon Graphics, Windows 11, 4060 laptop\n" + NOT_COMPILED, "framework.cpu-only-build", "whl/cu", "directml"
    ),
    "a card that makes any cure pointless": Ticket("GTX 760\n" + NOT_COMPILED, "gpu.below-minimum", "CPU", "torch=="),
    "a name of several chips": Ticket(
        "GT 730, torch 2.1.0+cu121\n" + NO_KERNEL, "gpu.not-in-build", r"torch==1\.2", "cu12"
    ),
    "a Radeon that the builds serve": Ticket(
        "RX 6800, torch 2.4.0+rocm6.1\nRuntimeError: HIP error: invalid device function\n",
        "rocm.unsupported-gpu",
        "HIP_VISIBLE_DEVICES",
        "GFX_VERSION=",
    ),
    "a chip's name decides": Ticket("GPU is GF108 [GeForce GT 730]\n" + NO_KERNEL, "gpu.below-minimum", "CPU"),
    "a stated capability": Ticket("My GPU has compute capability 3.0.\n" + NO_KERNEL, "gpu.below-minimum", "CPU"),
    "a wordless crash under ROCm": Ticket(
        "RX 6600, torch 2.0.1+rocm5.4.2\nSegmentation fault (core dumped)\n", "rocm.unsupported-gpu", r"10\.3\.0"
    ),
    "a hidden card that is asked for": Ticket(
        "CUDA_VISIBLE_DEVICES=0 python a.py\nRuntimeError: CUDA error: invalid device ordinal\n", "gpu.hidden", "from 0"
    ),
    "pip's own git command is no obstacle": Ticket(
        "Running command git submodule update --init\n" + PIP_FAILED.format("tcnn", "OSError: no luck"),
        "package.build-failed",
        "quoted line",
        "--recursive",
    ),
    "a Jetson of no known model": Ticket(
        "Jetson, torch 1.11.0\n" + NOT_COMPILED, "framework.cpu-only-build", "JetPack"
    ),
    "a Radeon with a GeForce's number": Ticket(
        "Radeon 780M\nRuntimeError: HIP error: invalid device function\n", "rocm.unsupported-gpu", "gfx1103|=11", r"=10"
    ),
    "a side library that the writer complains of": Ticket(
        "# paddleocr does not use the GPU\n\npaddlepaddle==3.1.0\n", "framework.cpu-only-build", "paddlepaddle-gpu"
    ),
    "a library's own checkout": Ticket(
        traceback("/src/onnxruntime/__init__.py", error="ModuleNotFoundError: No module named 'onnxruntime.capi'"),
        "package.shadowed",
        "install -e",
    ),
    "a file of the module's name, imported": Ticket(
        'File "a.py", line 1, in <module>\n  import xgboost\nFile "/w/xgboost.py", line 3\nKeyError: 1\n',
        "package.shadowed",
        "Rename /w/xgboost.py",
    ),
    "a module that imports itself": Ticket(
        "ImportError: cannot import name 'YOLO' from partially initialized module 'ultralytics'\n",
        "package.shadowed",
        r"Rename ultralytics\.py",
    ),
    "a command whose package is gone": Ticket(
        traceback(script="/usr/local/bin/timm", error="ModuleNotFoundError: No module named 'timm'"),
        "package.missing",
        "install.*timm",
    ),
    "a writer who has no card": Ticket(
        "I do not have an NVIDIA card.\nCUDA driver version is insufficient for CUDA runtime version\n",
        "gpu.missing",
        "CPU",
        "driver",
    ),
    "AMD's module": Ticket("RX 580\nROCk module is NOT loaded\n", "driver.not-loaded", "amdgpu", "nvidia"),
    "a lost card in WSL": Ticket(
        "5.15-microsoft-standard-WSL2, WDDM\nUnable to determine the device handle for GPU0: Unknown Error\n",
        "gpu.not-passed-through",
        "Windows",
    ),
    # A command must be able to work.
    "a missing framework, for its card": Ticket("Windows, RTX 4070\n" + NO_TORCH, "package.missing", "whl/cu1"),
    "a pin with no wheel for the Python": Ticket(
        "Python 3.12\nAttributeError: module 'numpy' has no attribute 'float'.\n",
        "package.numpy",
        r"Python 3\.11.*numpy<1\.24",
        "pip install",
    ),
    "a CUDA tag on a Mac": Ticket(
        "macOS\n" + REFUSED.format("torch==2.1.0+cu118"), "python.unsupported", "plain", "whl"
    ),
    "a tag that was never built": Ticket(
        REFUSED.format("torch==2.1.0+cu102"), "python.unsupported", "cu118, cu121", "whl/cu102"
    ),
    "a tag, on too new a Python": Ticket(
        "Python 3.12\n" + REFUSED.format("torch==1.13.1+cu117"), "python.unsupported", r"3\.7 to 3\.11", "whl/cu117"
    ),
    "an Intel Mac": Ticket("Intel MacBook, Python 3.13\n" + REFUSED.format("torch"), "python.unsupported", r"2\.2\.2"),
    "the Pythons that pip names": Ticket(
        "Ignored the following versions: 0.9 Requires-Python >=3.10,<3.13\n" + REFUSED.format("kokoro==0.9"),
        "python.unsupported",
        r"Python >=3\.10,<3\.13",
    ),
    "an unbuilt checkout": Ticket(
        "ImportError: cannot import name '_C' from 'pytorch3d' (/w/pytorch3d/__init__.py)\n", "package.shadowed", "-e"
    ),
    "a range of releases": Ticket(
        "Python 3.8\nERROR: Could not find a version that satisfies the requirement tensorflow<2.2,>=2.1 (from rasa)\n",
        "python.unsupported",
        r"TensorFlow 2\.1 .* to 3\.7",
    ),
    "JAX's warning on a TPU VM": Ticket(
        "On my TPU VM:\nNo GPU/TPU found, falling back to CPU.\n", "tpu.runtime-missing", "tpu", "cuda"
    ),
    "a file in a package's place": Ticket(
        "ModuleNotFoundError: No module named 'matcha.models'; 'matcha' is not a package\n",
        "package.shadowed",
        r"matcha\.py",
    ),
    "another library's Metal plug-in": Ticket(
        "With jax-metal:\n-[MPSGraph sortWithTensor:]: unrecognized selector sent to instance 0x1\n",
        "metal.plugin-mismatch",
        "JAX",
        "(?i)tensorflow",
    ),
    "a mistyped name": Ticket(REFUSED.format("torchh"), "python.unsupported", "torchh is spelt", "PyTorch"),
    "a folder's name is not installed from the index": Ticket(
        "Processing ./apex\nNo module named 'torch'\nFailed building wheel for apex\n",
        "package.build-failed",
        "--no-build-isolation",
        "isolation apex",
    ),
    "the archive before the one that failed": Ticket(
        "Collecting foo\n  Downloading foo-1.0.tar.gz\nCollecting git+https://example.org/bar.git\n"
        "  error: subprocess-exited-with-error\n  No module named 'torch'\n",
        "package.build-failed",
        "torch first",
        "foo",
    ),
    "a CUDA build on a Mac": Ticket(
        "Mac M1\n" + PIP_FAILED.format("nerfacc", "OSError: CUDA_HOME environment variable is not set."),
        "package.build-failed",
        "no CUDA",
        "toolkit",
    ),
    "an extension that asks for another CUDA": Ticket(
        traceback(
            f"{SITE}/torch_sparse/__init__.py", error="OSError: libcudart.so.10.2: cannot open shared object file"
        ),
        "cuda.library-missing",
        "torch-sparse was built for another CUDA",
    ),
    # Prose and forms.
    "a new card, by its bare number": Ticket(
        "# Cannot generate\n\nI moved to a 5080, with torch 2.4.1+cu124.\n" + NO_KERNEL,
        "gpu.not-in-build",
        r"CUDA 12\.8.*torch==2\.7\.1.*whl/cu128",
        "tensorflow",
    ),
    "an old card after an update": Ticket(
        "Since the update my gtx1070 fails. torch 2.9.0+cu128\n" + NO_KERNEL, "gpu.not-in-build", "whl/cu126", "cu128"
    ),
    "a generation": Ticket("30系显卡，pytorch1.4\n" + NO_KERNEL, "gpu.not-in-build", r"torch==1\.7\.1.*whl/cu110"),
    "no card named": Ticket("PyTorch gives\n" + NO_KERNEL, "gpu.not-in-build", "new one.*cu128.*GTX 10.*cu126"),
    "the extension, where the framework has code": Ticket(
        "RTX 3090, torch 2.1.0+cu121\n" + NO_KERNEL, "gpu.not-in-build", r"TORCH_CUDA_ARCH_LIST=8\.6", "torch=="
    ),
    "traditional Chinese": Ticket(
        "# 抓不到顯示卡\n\n系統：Windows 11，顯示卡：RTX4060，TensorFlow 版本：2.16.1\n",
        "tensorflow.windows-no-gpu",
        r"tensorflow==2\.10\.1.*WSL 2",
    ),
    "simplified Chinese, with full-width letters": Ticket(
        "# 训练时没有使用ＧＰＵ\n\n环境：ubuntu18.04，rtx2070，cuda10.1，tensorflow-gpu 1.14.0\n",
        "cuda.library-missing",
        r"cudatoolkit=10\.0",
    ),
    "a form, whose examples do not count": Ticket(
        "# GPU is not detected\n\n- OS (e.g., Linux Ubuntu 16.04): Windows 10\n- [ ] macOS\n<!-- such as GTX 560 -->\n"
        "### TensorFlow version\n\n2.13.0\n\n### GPU model and memory\n\nRTX 2060\n",
        "tensorflow.windows-no-gpu",
        r"CUDA 11\.2",
    ),
    "a card too old for anything": Ticket(
        "# Keras does not use my GPU\n\nIt is a GeForce GT 520.\n", "gpu.below-minimum", "CPU"
    ),
    "a banner": Ticket(
        "# yolo does not use my 4070\n\nUltralytics YOLOv8.1.0 Python-3.11.7 torch-2.2.0+cpu CPU (Intel)\n",
        "framework.cpu-only-build",
        r"torch==2\.2\.2.*whl/cu1",
    ),
    "the driver that the writer names": Ticket(
        "# torch cannot see the GPU\n\nRTX 2080, driver 470.57, torch 2.3.0+cu121\n", "driver.too-old", "whl/cu118"
    ),
    "a Mac": Ticket("On my MacBook M2:\n" + NOT_COMPILED, "framework.cpu-only-build", "mps", "whl/cu"),
    "a portable application": Ticket(
        traceback(r"D:\ComfyUI\python_embeded\Lib\site-packages\torch\cuda\__init__.py", error=NOT_COMPILED, script="a")
        + "Python version: 3.12.7\n",
        "framework.cpu-only-build",
        r"python_embeded\\python\.exe -m pip install torch==.*whl/cu12",
    ),
    "a Jetson": Ticket("Jetson Orin NX.\n" + NOT_COMPILED, "framework.cpu-only-build", "JetPack", "whl/cu|apt"),
    "a Radeon on Windows": Ticket(
        "Windows 11, RX 6700 XT\nRuntimeError: Found no NVIDIA driver on your system.\n",
        "framework.wrong-vendor",
        "directml",
        "NVIDIA driver",
    ),
    "a Radeon on Linux": Ticket(
        "# PyTorch is not using my Radeon RX 7800 XT\n\nUbuntu 24.04\n", "framework.wrong-vendor", "whl/rocm"
    ),
    "an Arc": Ticket("I have an Intel Arc A770.\n" + NOT_COMPILED, "framework.cpu-only-build", "whl/xpu"),
    "the override for the card's name": Ticket(
        'RX 6600, ROCm 5.4\n"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!"\n',
        "rocm.unsupported-gpu",
        r"HSA_OVERRIDE_GFX_VERSION=10\.3\.0",
    ),
    "the override for the target in the error": Ticket(
        "rocBLAS error: Cannot read /opt/rocm/lib/rocblas/library/TensileLibrary.dat: No such file for GPU "
        "arch : gfx1102",
        "rocm.unsupported-gpu",
        r"=11\.0\.0",
        r"10\.3\.0",
    ),
    "no override for Polaris": Ticket(
        "Radeon RX 570\nRuntimeError: HIP error: invalid device function\n",
        "rocm.unsupported-gpu",
        "gfx803",
        "VERSION=",
    ),
    "WSL": Ticket("In WSL2:\n" + NO_SMI, "gpu.not-passed-through", "on Windows", "modprobe|dkms|apt"),
    "a driver after a kernel update": Ticket(
        "Ubuntu 22.04, after a reboot:\n" + NO_SMI, "driver.not-loaded", r"dkms linux-headers-\$\(uname -r\)"
    ),
    "a container": Ticket(
        "In my docker container:\nRuntimeError: Found no NVIDIA driver on your system.\n",
        "gpu.not-passed-through",
        "--gpus all",
    ),
    "Colab": Ticket("On Colab I get\nRuntimeError: No CUDA GPUs are available\n", "gpu.missing", "runtime with a GPU"),
    "a retold error": Ticket("# 启动时提示驱动版本太低\n", "driver.too-old", "driver"),
    "an error's number": Ticket("RuntimeError: cuda runtime error (2)\n", "gpu.out-of-memory", "batch"),
    # Tools' output, for PyTorch.
    "PyTorch's default build": Ticket(
        smi("GeForce RTX 3090", "535.54.03") + "torch==1.6.0\n", "gpu.not-in-build", r"torch==1\.7\.1"
    ),
    "PyTorch's CUDA beside the driver": Ticket(
        smi("A100-SXM4-40GB", "470.82.01") + "torch==2.4.0\n", "driver.too-old", r"torch==2\.4\.1.*whl/cu118"
    ),
    # The CUDA that a file belongs to.
    "CUDA 10.0's cuBLAS": Ticket(
        "ImportError: libcublas.so.10.0: cannot open shared object file: No such file or directory\n",
        "cuda.library-missing",
        r"cudatoolkit=10\.0",
    ),
    "CUDA 9.0's runtime on Windows": Ticket(
        "ImportError: Could not find 'cudart64_90.dll'. TensorFlow requires that this DLL be installed\n",
        "cuda.library-missing",
        r"CUDA 9\.0.*PATH",
    ),
    "CUDA 12's cuBLAS": Ticket(
        "faster-whisper says\nRuntimeError: Library libcublas.so.12 is not found or cannot be loaded\n",
        "cuda.library-missing",
        "nvidia-cublas-cu12",
    ),
    "cuDNN 9": Ticket(
        "Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9}\n", "cudnn.missing", r"cudnn-cu12==9\.\*"
    ),
    "the cuDNN that was built against": Ticket(
        "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0.\n", "cudnn.mismatch", r"cuDNN 8\.1"
    ),
    # Tracebacks.
    "a name that a table knows": Ticket(
        traceback(f"{SITE}/diffusers/__init__.py", error=OLD_NAME),
        "package.api-mismatch",
        r"huggingface-hub<0\.26.*upgrade diffusers",
    ),
    "a name that no table knows": Ticket(
        traceback(f"{SITE}/peft/a.py", error="ImportError: cannot import name 'Novel' from 'transformers'"),
        "package.api-mismatch",
        "--upgrade transformers peft.*older transformers",
    ),
    "a package that no table knows": Ticket(
        traceback(error=f"ImportError: cannot import name 'x' from 'brand_new' ({SITE}/brand_new/__init__.py)"),
        "package.api-mismatch",
        "brand_new",
        "pip install",
    ),
    "TensorFlow 1's names": Ticket(
        traceback(error="AttributeError: module 'tensorflow' has no attribute 'Session'"),
        "package.api-mismatch",
        r"tf\.compat\.v1",
    ),
    "a keyword, after an update": Ticket(
        "After I updated:\n" + traceback(error="TypeError: Panel.open() got an unexpected keyword argument 'wide'"),
        "package.api-mismatch",
        "requirements",
    ),
    "a module under another name": Ticket(
        traceback(error="ModuleNotFoundError: No module named 'sklearn'"), "package.missing", "scikit-learn"
    ),
    "a module that nobody knows": Ticket(
        traceback(error="ModuleNotFoundError: No module named 'zebra_kit'"),
        "package.missing",
        "requirements",
        "install zebra",
    ),
    "a message's own demand": Ticket(
        "ImportError: tokenizers>=0.21,<0.22 is required for a normal functioning of this module, but found "
        "tokenizers==0.19.1.",
        "package.conflict",
        r"pip install --upgrade tokenizers>=0\.21,<0\.22",
    ),
    "installed, but elsewhere": Ticket(
        "I have already installed it, but in Jupyter:\nModuleNotFoundError: No module named 'torch'\n",
        "python.wrong-environment",
        r"sys\.executable",
    ),
    "an extension's symbol": Ticket(
        traceback(error=f"ImportError: {SITE}/flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so: {SYMBOL}"),
        "package.abi-mismatch",
        "--no-build-isolation flash-attn",
    ),
    "an extension on Windows": Ticket(
        traceback(
            rf"{WINDOWS_SITE}\mmcv\ops\__init__.py",
            error="ImportError: DLL load failed while importing _ext: The specified module could not be found.",
            script="demo.py",
        ),
        "package.abi-mismatch",
        "mmcv",
    ),
    "torchvision beside another torch": Ticket(
        "torch 2.5.1+cu121\nRuntimeError: operator torchvision::nms does not exist\n",
        "package.abi-mismatch",
        r"torchvision torch==2\.5\.1 --index-url \S+cu121",
    ),
    "a system library": Ticket(
        traceback(f"{SITE}/cv2/__init__.py", error="ImportError: libGL.so.1: cannot open shared object file: No such"),
        "system.library-missing",
        "headless.*libgl1",
    ),
    "an old libstdc++": Ticket(
        traceback(f"{SITE}/scipy/a.py", error="ImportError: /lib/libstdc++.so.6: version `GLIBCXX_3.4.29' not found"),
        "system.library-too-old",
        "libstdcxx-ng",
    ),
    "a script with a package's name": Ticket(
        traceback(error="AttributeError: module 'torch' has no attribute 'ones'", script="/home/me/torch.py"),
        "package.shadowed",
        "Rename /home/me/torch.py",
    ),
    "a bare folder": Ticket(
        "ImportError: cannot import name 'YOLO' from 'ultralytics' (unknown location)\n", "package.shadowed", "folder"
    ),
    "a 32-bit Python": Ticket(
        traceback(
            r"C:\Python37-32\lib\site-packages\tensorflow\__init__.py",
            error="ImportError: No module named '_pywrap_tensorflow'",
            script="a.py",
        ),
        "python.unsupported",
        "64-bit",
    ),
    "a package for Linux alone": Ticket(
        traceback(rf"{WINDOWS_SITE}\a\b.py", error="ModuleNotFoundError: No module named 'triton'", script="a.py"),
        "package.unsupported-platform",
        "triton-windows.*WSL",
    ),
    # Installs.
    "pip, without the framework": Ticket(
        PIP_FAILED.format("flash-attn", "ModuleNotFoundError: No module named 'torch'"),
        "package.build-failed",
        "--no-build-isolation flash-attn",
    ),
    "pip, without Visual C++": Ticket(
        PIP_FAILED.format("insightface", "error: Microsoft Visual C++ 14.0 or greater is required."),
        "package.build-failed",
        "Build Tools",
    ),
    "pip, without a toolkit": Ticket(
        PIP_FAILED.format("deepspeed", "OSError: CUDA_HOME environment variable is not set."),
        "package.build-failed",
        "CUDA toolkit.*CUDA_HOME",
    ),
    "uv, without Python's headers": Ticket(
        "  × Failed to build `pycocotools==2.0.4`\n  ├─▶ The build backend returned an error\n"
        "      _mask.c:6:10: fatal error: Python.h: No such file or directory\n",
        "package.build-failed",
        "python3-dev.*pycocotools",
    ),
    "a release without a wheel for this Python": Ticket(
        "Python 3.12.3\nERROR: No matching distribution found for torch==1.13.1\n",
        "python.unsupported",
        r"Python 3\.7 to 3\.11.*ask for 2\.2 or later",
    ),
    "a module's name given to pip": Ticket(
        "ERROR: No matching distribution found for cv2\n", "python.unsupported", "opencv-python"
    ),
    # Messages alone.
    "shared memory": Ticket(
        "ERROR: Unexpected bus error encountered in worker. This might be caused by insufficient shared memory (shm).",
        "system.shared-memory",
        "--shm-size",
    ),
    "a ROCm library": Ticket(
        "ImportError: libMIOpen.so.1: cannot open shared object file\n", "rocm.library-missing", "/opt/rocm/lib"
    ),
}

HEALTHY = smi("GeForce RTX 4090", "550.54.14")
UNEXPLAINED = {
    "a complaint with no pronoun": "Training is ten times slower than last week.\n" + HEALTHY,
    "a Chinese one with no word for an error": "程序跑到一半就退出了\n" + HEALTHY,
    "a retold empty list": "tf.config.list_physical_devices('GPU') returns []\n" + HEALTHY,
    "the C library's abort": "free(): invalid pointer\n" + HEALTHY,
    "an exception with no message": "AssertionError\n" + HEALTHY,
    "an index out of reach": "WARNING: Retrying after connection broken by 'ProxyError'\n" + REFUSED.format("torch"),
    "a release named without its tag": "RTX 3090, torch 1.11.0\nRuntimeError: CUDA solver failed\n",
    "a run that was meant for the CPU": "# GPU is slower than CPU\n\nNo GPU/TPU found, falling back to CPU.\n",
    "a file that is only named like setup.py": traceback("/opt/app/my_setup.py", error="OSError: no luck"),
    "a Mac with no TensorFlow": "# GPU isn't used on my MacBook\n",
    "a logged import": "# It stops\n2024-06-04 11:09:00.4: No module named 'hiddenlayer'\n",
    "a failure told beside a harmless warning": (
        "It stops working. The message:\nTF-TRT Warning: Could not find TensorRT\n"
    ),
    "an import that was only tried": (
        'Traceback (most recent call last):\n  File "x.py", line 5, in _is_triton_available\n'
        "ModuleNotFoundError: No module named 'triton'\n"
    ),
    "a build that recovered": "Failed building wheel for fairseq\nSuccessfully installed fairseq-0.10.2\n",
    "a traceback": traceback(error="KeyError: 'sampler'"),
    "a traceback beside tools' output": smi("GeForce RTX 3060", "550.54.14") + traceback(error="RuntimeError: odd"),
    "a traceback that is cut off": 'torch==2.4.0\nTraceback (most recent call last):\n  File "a.py", line 3, in f\n',
    "a fatal line": smi("GeForce RTX 3060", "550.54.14") + "F some/file.cc:12] Check failed: x != nullptr\n",
    "a crash": "tensorflow==2.15.0\nSegmentation fault (core dumped)\n",
    "a kernel's crash": "RuntimeError: CUDA error: an illegal memory access was encountered\n",
    "a complaint": smi("GeForce RTX 3060", "550.54.14") + "My GPU is not being used.\n",
    "a complaint in Chinese": smi("GeForce RTX 3060", "550.54.14") + "为什么训练这么慢\n",
    "versions in prose": "I run PyTorch 2.1 on an RTX 3060.\n",
    "the program's own module": traceback(error="ModuleNotFoundError: No module named 'utils'"),
    "an application's bug, beside a version that would not use the card": (
        "# Saving fails\n\nWindows 11, RTX 3060, TensorFlow 2.15\n" + traceback(error="KeyError: 'lr'", script="a.py")
    ),
    "several cards": "# Training is not using all GPUs\n\nWindows, torch 2.1.0, two 3090s\n",
}

MISTAKES = {
    "a GPU that is not there": "RuntimeError: CUDA error: invalid device ordinal\n",
    "what follows an assert": "cuDNN error: CUDNN_STATUS_NOT_INITIALIZED\nCUDA error: device-side assert triggered\n",
    "a shape": traceback(error="RuntimeError: mat1 and mat2 shapes cannot be multiplied (4x3 and 5x2)"),
    "a label": "RuntimeError: CUDA error: device-side assert triggered\n",
    "two devices": "RuntimeError: Expected all tensors to be on the same device, but found at least two devices\n",
    "a name": traceback(error="NameError: name 'modle' is not defined"),
}
