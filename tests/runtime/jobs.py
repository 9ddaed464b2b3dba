"""Jobs for the pool tests, in a module that workers can import."""

import faulthandler
import os
import signal
import threading
import time

from cotube.errors import VideoError
from cotube.runtime.pool import advance, spare_threads
from cotube.runtime.worker import in_parent


class NeedsTwoArguments(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def square(job):
    """Square a number, or go wrong in the way that a word says."""
    advance(1)
    if job == "unreadable":
        raise VideoError("a.mp4 is not a video.")
    if job == "bug":
        raise ZeroDivisionError("a bug")
    if job == "odd bug":
        raise NeedsTwoArguments("this", "that")
    if job == "crash":
        faulthandler._sigsegv()
    if job == "greedy":
        bytearray(2**60)
    if job == "hang":
        threading.Event().wait()
    advance(2)
    return job * job


def pid(_):
    return os.getpid()


def parents_pid(_):
    return os.getpid(), os.getppid(), in_parent(os.getpid)


def square_in_parent(job):
    return in_parent(square, job)


def threads(_):
    return spare_threads()


def variable(name):
    return os.environ.get(name)


def beat_for(seconds):
    for _ in range(int(seconds / 0.05)):
        advance(0)
        time.sleep(0.05)
    return "alive"


def wait_for(file):
    """Leave this process's id beside `file`, and work until `file` exists."""
    file.with_name(f"{os.getpid()}.pid").touch()
    advance(1)
    while not file.exists():
        advance(0)
        time.sleep(0.02)
    return file.name


def killed_once(marker):
    advance(1)
    if not marker.exists():
        marker.touch()
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
    advance(1)
    return marker.name
