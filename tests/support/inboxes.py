"""A real SMTP server and a webhook, on loopback."""

import contextlib
import json
import threading
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.support.cli import mosaic, write_config
from tests.support.needs import free_port

TOKEN = "s3cretT0ken"


class Mailbox:
    """`mails` has what has come, and `recipients` whom the envelopes named. `options` are aiosmtpd's.

    `refusals` has the answer to some addresses. `on_mail` is given the connection before a mail is confirmed.
    """

    def __init__(self, **options):
        self.mails, self.recipients, self.port, self._options = [], [], free_port(), options
        self.refusals, self.on_mail = {}, lambda _: None
        self.url = f"mailto://127.0.0.1:{self.port}?smtp=127.0.0.1&from=mosaic@example.org&to=ops@example.org"

    def __enter__(self):
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, ready_timeout=120, **self._options)
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        envelope.rcpt_tos += [address] * (address not in self.refusals)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, _session, envelope):
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        self.recipients += envelope.rcpt_tos
        return self.on_mail(server) or "250 OK"

    def take(self):
        """The subject and plain text of each mail since the last call."""
        mails, self.mails = self.mails, []
        return [f"{mail['subject']}\n{mail.get_body(('plain',)).get_content()}" for mail in mails]


class Webhook:
    """It answers with `status`, and keeps in `posts` what it accepted. `on_post` is called before it answers."""

    def __init__(self):
        self.posts, self.status, self.on_post = [], 200, lambda: None
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                hook.on_post()
                hook.posts += [post] * (hook.status == 200)
                self.send_response(hook.status)
                self.end_headers()
                self.wfile.write(self.path.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        self.url = f"json://{self.address}/hooks/{TOKEN}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def take(self):
        """The title and text of each post since the last call."""
        posts, self.posts = self.posts, []
        return [f"{post['title']}\n{post['message']}" for post in posts]


@contextlib.contextmanager
def watching(folder, source, env=None):
    """Yield a function that runs `mosaic build` and `mosaic check` on a source.

    It returns the check's exit status, and each alert since its last call, which came both by mail and by webhook.
    """
    with Mailbox() as mailbox, Webhook() as hook:
        config = write_config(folder, source, alerts={"urls": [mailbox.url, hook.url]})

        def run():
            mosaic("build", "-c", config, env=env)
            mails, posts = mailbox.take(), hook.take()
            assert [mail.split() for mail in mails] == [post.split() for post in posts]
            return mosaic("check", "-c", config, status=None).returncode, posts

        yield run
