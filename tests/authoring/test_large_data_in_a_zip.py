"""A release packs large data quickly, and loses none of it."""

import io
import random
import zipfile

from autograder._release.release import zipped


def test_large_files_come_out_whole_and_text_still_shrinks():
    files = {"noise.npy": random.Random(0).randbytes(2**21), "rows.csv": b"1.5,2.5\n" * 2**18}
    with zipfile.ZipFile(io.BytesIO(zipped(files))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == files
        assert archive.getinfo("rows.csv").compress_size < len(files["rows.csv"]) / 10
