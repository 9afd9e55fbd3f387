"""Counts the queries that a call sends to an engine, and the jobs that Spark runs for it."""

import contextlib
import uuid
from unittest import mock

from foldframe.backends.engine_table import EngineTable


@contextlib.contextmanager
def queries():
    """Gives a mock whose `call_count` is the queries so far."""
    with mock.patch.object(
        EngineTable, "fetch", autospec=True, side_effect=EngineTable.fetch
    ) as fetch:
        yield fetch


def spark_jobs(session, work):
    context, group = session.sparkContext, uuid.uuid4().hex
    context.setJobGroup(group, "counted")
    try:
        work()
    finally:
        context.setLocalProperty("spark.jobGroup.id", None)
    # The tracker hears of a job only through this queue.
    context._jsc.sc().listenerBus().waitUntilEmpty()
    return len(context.statusTracker().getJobIdsForGroup(group))
