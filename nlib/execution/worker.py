"""A worker process: reads pickled jobs from its standard input, and writes pickled reports to its standard output.

It is started as a module and not through multiprocessing, so the caller's script is never imported again
and needs no `__main__` guard.
"""

import os
import pickle
import sys
import threading
import traceback
from collections import deque
from typing import IO

import cloudpickle

from nlib.exceptions import NlibError, WorkerError


def send_message(pipe: IO[bytes], message: object) -> None:
    """Write `message` to `pipe` as one pickle."""
    cloudpickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)  # a classifier may be defined in the caller's notebook
    pipe.flush()


def serve_jobs(device: str) -> None:
    """Train each job that arrives on `device`. Exits the process when the caller exits or a job fails."""
    job_pipe, report_pipe = _detach_standard_streams()
    from nlib.engine.jobs import TrainingJob, run_jobs

    jobs, job_arrivals = deque[TrainingJob](), threading.Semaphore(0)

    def receive_jobs() -> None:
        # The pipe closes when the caller exits, even by SIGKILL, and that ends this process mid-epoch.
        try:
            while True:
                new_data, stack, stack_index = pickle.load(job_pipe)
                if new_data is not None:
                    data = new_data
                jobs.append(TrainingJob(data, stack, stack_index))
                job_arrivals.release()
        except Exception as error:  # after an EOFError, no process reads this message
            send_message(report_pipe, convert_to_nlib_error(error, f"Worker process {os.getpid()} cannot load its job"))
        finally:
            os._exit(0)

    threading.Thread(target=receive_jobs, daemon=True).start()
    try:
        while job_arrivals.acquire():
            for report in run_jobs(jobs, device, sys.maxsize):  # the caller limits the number of concurrent jobs
                send_message(report_pipe, report)
    except Exception as error:
        send_message(report_pipe, convert_to_nlib_error(error, f"Worker process {os.getpid()} failed"))
    finally:
        os._exit(1)


def convert_to_nlib_error(error: Exception, summary: str) -> NlibError:
    """Return `error` if it is an NlibError, or else a WorkerError with `summary` and the traceback of `error`."""
    if isinstance(error, NlibError):
        return error
    return WorkerError(f"{summary}:\n{''.join(traceback.format_exception(error))}")


def _detach_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Move the caller's two pipes to private descriptors, which libraries and child processes do not use."""
    job_pipe, report_pipe = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # On Windows, a DLL that inspects standard input as it loads blocks behind another thread's pending read.
    null_descriptor = os.open(os.devnull, os.O_RDONLY)
    os.dup2(null_descriptor, 0)
    os.close(null_descriptor)
    os.dup2(2, 1)  # printed text must not corrupt the reports
    return job_pipe, report_pipe


if __name__ == "__main__":
    serve_jobs(sys.argv[1])
