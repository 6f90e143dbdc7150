#!/usr/bin/env bash
# Gradescope runs this once, as root. Its own Python is left as it is.
set -euo pipefail
source=$(cd "$(dirname "$0")" && pwd)

export DEBIAN_FRONTEND=noninteractive
apt-get update
apt-get install -y --no-install-recommends python3 python3-venv libseccomp2

# Outside root's home: where the kernel has no Landlock, students' code runs as another user.
umask 022
python3 -m venv /opt/autograder
/opt/autograder/bin/pip install --no-cache-dir -r "$source/requirements.txt"
# Build matplotlib's font cache now, and not once for each submission.
/opt/autograder/bin/python -c "import matplotlib.pyplot"
