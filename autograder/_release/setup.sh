#!/usr/bin/env bash
# Gradescope runs this once, as root. Its own Python is left as it is: the pinned packages may not
# exist for it, so uv fetches the Python that the release was made with.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)
version=@PYTHON@

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends python3 python3-venv libseccomp2 ca-certificates

# Outside root's home: where the kernel has no Landlock, students' code runs as another user.
umask 022
export UV_PYTHON_INSTALL_DIR=/opt/autograder-python UV_PYTHON_PREFERENCE=only-managed
export UV_NO_CACHE=1 UV_LINK_MODE=copy
python3 -m venv /opt/autograder-uv
/opt/autograder-uv/bin/pip install --no-cache-dir uv
uv=/opt/autograder-uv/bin/uv

if ! "$uv" venv --python "$version" /opt/autograder; then
    echo "Python $version could not be fetched, so another ${version%.*} is tried."
    UV_PYTHON_PREFERENCE=managed "$uv" venv --python "${version%.*}" /opt/autograder
fi
python=/opt/autograder/bin/python
# uv would cut a path at a space.
cd "$source"
install() {
    "$uv" pip install --python "$python" --compile-bytecode "$@" -r requirements.txt -c constraints.txt
}
# Grading uses no GPU, and PyTorch's usual build brings gigabytes of CUDA.
if ! install --torch-backend cpu; then
    echo "The packages could not be installed with PyTorch's CPU builds, so the usual ones are tried."
    install
fi
# Build matplotlib's font cache now, and not once for each submission.
"$python" -c "import matplotlib.pyplot"
