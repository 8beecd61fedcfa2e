"""Time whole processes, and measure the memory of all their children together."""

import compileall
import io
import os
import signal
import statistics
import subprocess
import sys
import tarfile
import threading
import time
from contextlib import suppress

import psutil

import gitvec

GITVEC = [sys.executable, "-m", "gitvec"]
TURN_SECONDS = 15

# pip compiles what it installs. A development install may never have been compiled, and would pay for it in every run.
compileall.compile_dir(os.path.dirname(gitvec.__file__), quiet=1)


def seconds(command, output=os.devnull, runs=1, **options):
    """The median wall time of a command that writes to `output`."""
    return statistics.median(clocks(command, output, **options)[0] for _ in range(runs))


def clocks(command, output=os.devnull, **options):
    """The wall time of a command, and the processor time of all its processes."""
    with open(output, "wb") as stdout:
        start, before = time.perf_counter(), os.times()
        subprocess.run(command, stdout=stdout, stderr=subprocess.DEVNULL, check=True, **options)
        wall, after = time.perf_counter() - start, os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def in_turns(ours, peer):
    """The mean wall time of our command, and the wall time of a far slower peer.

    A shared machine's speed drifts, so the peer is paused at intervals while ours runs once more.
    """
    own, theirs = [seconds(ours)], 0
    with subprocess.Popen(peer, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.returncode is None:
                process.send_signal(signal.SIGCONT)
                start = time.perf_counter()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(TURN_SECONDS)
                process.send_signal(signal.SIGSTOP)
                theirs += time.perf_counter() - start
                own.append(seconds(ours))
        finally:
            process.kill()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, peer)
    return statistics.mean(own), theirs


def milliseconds(call, items):
    """The median time of a call."""
    times = []
    for item in items:
        start = time.perf_counter()
        call(item)
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def megabytes(command):
    return seconds_and_megabytes(command)[1]


def seconds_and_megabytes(command):
    """The wall time, and the peak proportional set size of all its processes, which counts shared pages once."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        (waiter := threading.Thread(target=process.wait)).start()
        while waiter.is_alive():
            with suppress(psutil.Error):
                root = psutil.Process(process.pid)
                members = [root, *root.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in members))
            waiter.join(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, round(peak / 1e6)


def print_table(titles, rows):
    print_header(*titles)
    for row in rows:
        print_row(*row)
    print()


def print_header(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def git(repo, *arguments):
    return subprocess.run(["git", "-C", repo, *arguments], capture_output=True, check=True).stdout


def export_java(repo, revision, folder):
    folder.mkdir(parents=True, exist_ok=True)
    if b".java\0" not in git(repo, "ls-tree", "-r", "-z", revision):
        return
    with tarfile.open(fileobj=io.BytesIO(git(repo, "archive", revision, "*.java"))) as archive:
        archive.extractall(folder, [one for one in archive if one.isfile()], filter="data")


def java_files(revisions, folder, count):
    """Fill a folder with `count` Java files from the first few of some repositories and their revisions."""
    for number, (repo, revision) in enumerate(revisions):
        with suppress(subprocess.CalledProcessError):  # A clone may lack its largest files.
            export_java(repo, revision, folder / str(number))
        if (room := count - len(files := sorted((folder / str(number)).rglob("*.java")))) <= 0:
            for file in files[count:]:
                file.unlink()
            return
        count = room


def java_extractor(jar, tree):
    paths = ["--max_path_length", "8", "--max_path_width", "2"]
    return ["java", "-cp", jar, "JavaExtractor.App", *paths, "--dir", tree, "--num_threads", str(os.cpu_count())]
