"""Time whole processes, and measure the memory of all their children together."""

import io
import os
import statistics
import subprocess
import sys
import tarfile
import time
from contextlib import suppress

import psutil

GITVEC = [sys.executable, "-m", "gitvec"]


def seconds(command, output, runs=1, **options):
    """The median wall time of a command that writes to `output`."""
    times = []
    for _ in range(runs):
        with open(output, "wb") as stdout:
            start = time.perf_counter()
            subprocess.run(command, stdout=stdout, stderr=subprocess.DEVNULL, check=True, **options)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def milliseconds(call, items):
    """The median time of a call."""
    times = []
    for item in items:
        start = time.perf_counter()
        call(item)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def megabytes(command):
    """Peak proportional set size, which counts shared pages once. A run of its own, since sampling takes time."""
    peak = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                members = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in members))
            time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return round(peak / 1e6)


def git(repo, *arguments):
    return subprocess.run(["git", "-C", repo, *arguments], capture_output=True, check=True).stdout


def export_java(repo, revision, folder):
    folder.mkdir(parents=True, exist_ok=True)
    if b".java\0" not in git(repo, "ls-tree", "-r", "-z", revision):
        return
    with tarfile.open(fileobj=io.BytesIO(git(repo, "archive", revision, "*.java"))) as archive:
        archive.extractall(folder, [one for one in archive if one.isfile()], filter="data")


def java_extractor(jar, tree):
    paths = ["--max_path_length", "8", "--max_path_width", "2"]
    return ["java", "-cp", jar, "JavaExtractor.App", *paths, "--dir", tree, "--num_threads", str(os.cpu_count())]
