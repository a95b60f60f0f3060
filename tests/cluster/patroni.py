"""A primary and its synchronous standby under Patroni and etcd, all on loopback."""

import json
import shutil
import urllib.request
from contextlib import contextmanager

import psutil

from tests.cluster import postgres, programs

# Patroni needs loop_wait + 2 * retry_timeout <= ttl, and sleeps 2 s while it names a standby, so
# a busy machine would lose a shorter lease. Newer versions than Debian 12's raise ttl to 20.
TIMING = {"ttl": 5, "loop_wait": 1, "retry_timeout": 2}

_HAS_SYNCHRONOUS_STANDBY = "SELECT true FROM pg_stat_replication WHERE sync_state = 'sync'"
_AWAITS_STANDBY = "SELECT true FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Member:
    """One machine, with a Patroni and the PostgreSQL that it runs."""

    def __init__(self, name, etcd_address):
        self.name = name
        self.address = f"127.0.0.1:{programs.free_port()}"
        self.api_address = f"127.0.0.1:{programs.free_port()}"
        self.folder = programs.new_folder("patroni")
        self.running = None
        self._settings = self.folder / "patroni.yml"
        self._settings.write_text(json.dumps(self._configuration(etcd_address)))
        self._settings.chmod(0o644)

    @property
    def is_primary(self):
        return postgres.answer(self.url(), "SELECT NOT pg_is_in_recovery()") is True

    def url(self, database="postgres"):
        return f"postgresql://{postgres.SUPERUSER}@{self.address}/{database}"

    def start(self):
        self.running = programs.Running(self.folder, programs.find("patroni"), self._settings)

    def kill(self):
        """SIGKILL for Patroni and all of PostgreSQL at once, so the lease must run out."""
        if self.running is not None:
            self.running.kill()

    def _configuration(self, etcd_address):
        user = {"username": postgres.SUPERUSER}
        # A new standby's first try comes before its slot is made, and the next would be 5 s later.
        quick = {"fsync": "off", "wal_retrieve_retry_interval": "200ms"}
        shared = {"use_pg_rewind": True, "parameters": postgres.SETTINGS | quick}
        return {
            "scope": "rearview",
            "name": self.name,
            "etcd3": {"host": etcd_address},
            "restapi": {"listen": self.api_address, "connect_address": self.api_address},
            "watchdog": {"mode": "off"},
            "bootstrap": {
                "dcs": {**TIMING, "synchronous_mode": True, "postgresql": shared},
                "initdb": ["no-sync", "no-locale", {"encoding": "UTF8"}, {"wal-segsize": "1"}],
            },
            "postgresql": {
                "listen": self.address,
                "connect_address": self.address,
                "data_dir": str(self.folder / "data"),
                "bin_dir": str(postgres.program("postgres").parent),
                "pgpass": str(self.folder / "pgpass"),
                "authentication": {"superuser": user, "replication": user},
                "pg_hba": [f"host {it} all 127.0.0.1/32 trust" for it in ("all", "replication")],
                "basebackup": ["no-sync", {"checkpoint": "fast"}],
            },
        }


class Patroni:
    """Entering waits for a primary. Call `await_standby()` before counting on a failover."""

    def __init__(self):
        self._etcd_address = f"127.0.0.1:{programs.free_port()}"
        self._folder = programs.new_folder("etcd")
        self._etcd = None
        self.members = [Member(name, self._etcd_address) for name in ("alpha", "beta")]

    def __enter__(self):
        try:
            self._start_etcd()
            for member in self.members:
                member.start()
            self.await_primary()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for member in self.members:
            member.kill()
            shutil.rmtree(member.folder, ignore_errors=True)
        if self._etcd is not None:
            self._etcd.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def url(self, database="postgres"):
        hosts = ",".join(member.address for member in self.members)
        return f"postgresql://{postgres.SUPERUSER}@{hosts}/{database}"

    def await_primary(self):
        return self._until(lambda: next((it for it in self.members if it.is_primary), None))

    def await_standby(self):
        """Until etcd names it synchronous, Patroni would not promote it."""
        return self._until(self._synchronous_standby)

    def kill_primary(self):
        """Gives the member, whose `start()` brings it back as a standby."""
        primary = self.await_primary()
        primary.kill()
        return primary

    @contextmanager
    def commit_in_doubt(self):
        """Holds a commit between the two members: sent to the standby, but not confirmed."""
        primary, standby = self.await_primary(), self.await_standby()
        receiver = psutil.Process(
            postgres.answer(standby.url(), "SELECT pid FROM pg_stat_wal_receiver")
        )
        receiver.suspend()
        try:
            self._until(lambda: postgres.answer(primary.url(), _AWAITS_STANDBY))
            yield
        finally:
            receiver.resume()

    def _synchronous_standby(self):
        for member in self.members:
            if _is_ok(f"http://{member.api_address}/synchronous"):
                (other,) = set(self.members) - {member}
                if postgres.answer(other.url(), _HAS_SYNCHRONOUS_STANDBY):
                    return member
        return None

    def _until(self, condition):
        try:
            return self._etcd.until(condition)
        except RuntimeError as error:
            for member in self.members:
                error.add_note(f"{member.name}:\n{member.running.log[-4000:]}")
            raise

    def _start_etcd(self):
        clients, peers = f"http://{self._etcd_address}", f"http://127.0.0.1:{programs.free_port()}"
        self._etcd = programs.Running(
            self._folder,
            programs.find("etcd"),
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
            "--logger=zap",
            "--log-level=warn",
            "--heartbeat-interval=50",
            "--election-timeout=250",
        )
        self._etcd.until(lambda: _is_ok(f"{clients}/health"))


def _is_ok(url):
    try:
        with _DIRECT.open(url, timeout=30):
            return True
    except OSError:
        return False
