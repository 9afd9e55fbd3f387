"""A Spark session that listens on the loopback address only."""

import os
import sys
import tempfile

from pyspark.sql import SparkSession


def local_session(partitions, memory="1g"):
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.memory": memory,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": partitions,
        "spark.sql.session.timeZone": "America/New_York",
        "spark.sql.warehouse.dir": tempfile.mkdtemp(),
    }
    if os.environ.get("FOLDFRAME_SPARK_CONNECT"):
        settings["spark.connect.grpc.binding.address"] = "127.0.0.1"
        return SparkSession.builder.remote("local[2]").config(map=settings).getOrCreate()
    session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    return session
