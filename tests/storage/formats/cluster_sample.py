"""Makes the sample of the present schema: `python -m tests.storage.formats.cluster_sample`.

Run it once for each new migration. It is the stored sample, moved into a cluster and dumped.
"""

import gzip
import re
import subprocess
import tempfile
from pathlib import Path

from rearview_server.storage.data_folder import FORMAT_VERSION
from rearview_server.storage.postgres.schema import SCHEMA_VERSION
from tests.cluster.postgres import Postgres
from tests.safekeeping.stores import run
from tests.storage.formats.sample import FOLDER
from tests.storage.test_formats import unpacked


def main():
    with Postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        url = postgres.new_database()
        run("migrate", "--data-dir", unpacked(FORMAT_VERSION, Path(folder)), "--database-url", url)
        dump = subprocess.check_output([postgres.program("pg_dump"), "--no-owner", url])
    for_any_psql = re.sub(rb"(?m)^\\(un)?restrict .*$", b"", dump)
    with (FOLDER / f"schema{SCHEMA_VERSION}-v{FORMAT_VERSION}.sql.gz").open("xb") as file:
        file.write(gzip.compress(for_any_psql))


if __name__ == "__main__":
    main()
