"""Real memcached servers on loopback."""

import os
import signal
import socket
import subprocess
from urllib.parse import unquote

import pytest
from pymemcache.client.base import Client

from tests.support.needs import free_port, need_program, wait_for


class Memcached:
    """A server with stock settings but for `options`. `address` is what goes into the config."""

    def __init__(self, *options, socket_path=None):
        self._where = str(socket_path) if socket_path else ("127.0.0.1", free_port())
        self.address = self._where if socket_path else "{}:{}".format(*self._where)
        listen = ["-s", self._where] if socket_path else ["-l", "127.0.0.1", "-p", str(self._where[1])]
        user = ["-u", "root"] if os.geteuid() == 0 else []
        self._command = [need_program("memcached"), *listen, "-U", "0", *user, *map(str, options)]
        self._process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        wait_for(self._listens, "memcached to listen", pause=0.01)
        return self

    def stop(self):
        self._process.kill()
        self._process.wait()

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def ask(self, command, *arguments):
        """Call a method of pymemcache's client."""
        client = Client(self._where, default_noreply=False, timeout=60)
        try:
            return getattr(client, command)(*arguments)
        finally:
            client.close()

    def items(self):
        """Every key that it holds, with its value."""
        dump = wait_for(self._dump, "memcached to list its keys")
        keys = [unquote(word[4:]) for word in dump.decode().split() if word.startswith("key=")]
        return self.ask("get_many", keys)

    def _dump(self):
        with self._socket() as connection, connection.makefile("rb") as lines:
            connection.connect(self._where)
            connection.sendall(b"lru_crawler metadump hash\r\n")
            dump = b""
            while (line := lines.readline()).startswith(b"key="):
                dump += line
            return dump + line if line.startswith(b"END") else None

    def _socket(self):
        return socket.socket(socket.AF_UNIX if isinstance(self._where, str) else socket.AF_INET)

    def _listens(self):
        assert self._process.poll() is None, f"{self._command} ended at once"
        with self._socket() as probe:
            return probe.connect_ex(self._where) == 0


@pytest.fixture
def memcached():
    with Memcached() as server:
        yield server
