"""The samples under cron/ in the real programs, and `mosaic serve`."""

import base64
import grp
import http.client
import os
import re
import socket
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from mosaic.config.schema import UserPageSettings
from tests.support.cli import COMMAND, finish
from tests.support.needs import ROOT, free_port, need_program, need_root, wait_for
from tests.support.records import node, reading, running
from tests.support.sites import publish

NGINX = """
daemon off; pid {folder}/pid; error_log {folder}/error.log; user nobody {group};
events {{}}
http {{
    access_log off; client_body_temp_path {folder}/t; proxy_temp_path {folder}/t; fastcgi_temp_path {folder}/t;
    types {{ text/html html; }}
    uwsgi_temp_path {folder}/t; scgi_temp_path {folder}/t;
    server {{ listen 127.0.0.1:{port}; root {folder}/none; add_header Strict-Transport-Security max-age=1;
        include {folder}/snippet; }}
}}
"""
APACHE = """
ServerName localhost
Listen 127.0.0.1:{port}
PidFile {folder}/pid
ErrorLog {folder}/error.log
User nobody
Group {group}
TypesConfig /dev/null
AddType text/html .html
Header always set Strict-Transport-Security max-age=1
Include {folder}/snippet
"""
MODULES = "mpm_event alias dir authn_core authn_file authz_core authz_user auth_basic headers filter deflate mime"


def ask(port, path, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()


def get(port, path, **headers):
    status, answered, body = ask(port, path, **headers)
    return status, answered["Location"] or body


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def web_server(name, site, group):
    folder, port = site.folder, free_port()
    snippet = (ROOT / "cron" / f"{name}.conf").read_text()
    (folder / "snippet").write_text(
        snippet.replace("/var/www/mosaic", str(site.out)).replace("/etc/mosaic", str(folder))
    )
    for user, options in zip(("ada", "bob"), re.findall(r"login.*: htpasswd (.*) /etc", snippet), strict=True):
        command = [need_program("htpasswd"), "-b", *options.split(), folder / "htpasswd", user, "secret"]
        subprocess.run(command, check=True, umask=0o22)
    for user in ("ada", "bob", "cy", "cy@a.org", "a.a", "newcomer", "root", "rooted"):
        with (folder / "users.htpasswd").open("ab") as logins:
            logins.write(subprocess.check_output([need_program("htpasswd"), "-nbB", user, "own"]))
    (folder / "users.htpasswd").chmod(0o644)
    modules = "".join(f"LoadModule {each}_module /usr/lib/apache2/modules/mod_{each}.so\n" for each in MODULES.split())
    main = folder / "main.conf"
    main.write_text((NGINX if name == "nginx" else modules + APACHE).format(folder=folder, port=port, group=group))
    if name == "nginx":
        server = subprocess.Popen([need_program("nginx"), "-e", folder / "error.log", "-c", main])
    else:
        server = subprocess.Popen([need_program("apache2"), "-f", main, "-DFOREGROUND"], start_new_session=True)
    try:
        wait_for(lambda: server.poll() is not None or listens(port), f"{name} to listen")
        yield port
    finally:
        server.terminate()
        server.wait()


@pytest.mark.parametrize("name", ["nginx", "apache"])
def test_the_web_server_publishes_public_and_asks_for_a_login_to_admin(site, name):
    group = "daemon" if os.geteuid() == 0 else grp.getgrgid(os.getegid()).gr_name
    site.configure(site.toy("a", "n1 4"), web_group=group).run("build", umask=0o077)
    (site.out / "public/.hidden").write_text("x")
    right, wrong = basic("ada:secret"), basic("ada:guess")
    with web_server(name, site, group) as port:
        for path in ("/mosaic", "/mosaic/", "/mosaic/public"):
            assert get(port, path)[1].endswith("/mosaic/public/")
        assert get(port, "/mosaic/public/") == (200, (site.out / "public/index.html").read_bytes())
        assert get(port, "/mosaic/admin/", Authorization=right) == (200, (site.out / "admin/index.html").read_bytes())
        for path in ("/mosaic/admin/", "/mosaic/admin/api/nodes.json", "/mosaic/public/../admin/api/nodes.json"):
            assert (get(port, path)[0], get(port, path, Authorization=wrong)[0]) == (401, 401)
        for path in ("/mosaic/public/.hidden", "/mosaic/public/data/", "/mosaic/.lock"):
            assert get(port, path)[0] in (403, 404)


@pytest.mark.parametrize("name", ["nginx", "apache"])
def test_the_web_server_keeps_its_own_headers_and_answers_a_poll_of_a_compressed_file_with_304(site, name):
    group = "daemon" if os.geteuid() == 0 else grp.getgrgid(os.getegid()).gr_name
    site.configure(site.toy("a", "n1 4"), web_group=group).run("build")
    asked = {"Authorization": basic("bob:secret"), "Accept-Encoding": "gzip"}
    with web_server(name, site, group) as port:
        for path in ("/mosaic/public/index.html", "/mosaic/admin/index.html"):
            status, headers, _ = ask(port, path, **asked)
            sent = [headers[each] for each in ("Content-Encoding", "Cache-Control", "Strict-Transport-Security")]
            assert (status, sent) == (200, ["gzip", "no-cache", "max-age=1"])
            known = {"If-None-Match": headers["ETag"], "If-Modified-Since": headers["Last-Modified"]}
            assert ask(port, path, **asked, **{key: value for key, value in known.items() if value})[0] == 304


@pytest.mark.parametrize("name", ["nginx", "apache"])
def test_the_web_server_gives_each_login_its_own_folder_and_admins_all(site, name):
    group = "daemon" if os.geteuid() == 0 else grp.getgrgid(os.getegid()).gr_name
    users = ("ada", "adam", "bob", "cy@a.org", "a.a")
    jobs = [running(str(n), user=user) for n, user in enumerate(users)]
    pool = reading([node("n1", *(("busy", 1, n) for n in range(len(jobs))))], jobs)
    publish(site.folder, pool, web_group=group, user_pages=UserPageSettings(enabled=True))
    (site.out / "users/ada/.part").write_text("x")

    def as_(user, path, password="own"):
        return get(port, f"/mosaic/{path}", Authorization=basic(f"{user}:{password}"))

    with web_server(name, site, group) as port:
        for user in ("ada", "cy@a.org", "a.a"):
            assert as_(user, "me")[1].endswith(f"/mosaic/users/{user}/")
            assert as_(user, f"users/{user}")[1].endswith(f"/mosaic/users/{user}/")
            assert as_(user, f"users/{user}/") == (200, (site.out / "users" / user / "index.html").read_bytes())
            assert as_("root", f"users/{user}/") == as_(user, f"users/{user}/")
            for file in (f"{user}/page.css", f"{user}/page.js", "@updated.js"):
                assert as_(user, f"users/{file}") == (200, (site.out / "users" / file).read_bytes())
        for path in ("me/", "users/"):
            assert as_("ada", path)[1].endswith("/mosaic/me")
        for path in ("me", "users/ada/", "users/ada/index.html", "users/nobody/", "users/@updated.js"):
            assert get(port, f"/mosaic/{path}")[0] == 401
            assert [as_(user, path, "guess")[0] for user in ("ada", "bob", "root", "stranger", "")] == [401] * 5
        # The same answer whether the other has a page or not.
        for user, other in (("ada", "bob"), ("ada", "adam"), ("a.a", "ada"), ("cy", "cy@a.org"), ("rooted", "ada")):
            for path in (f"{other}/", other, f"{other}/index.html", "nobody/"):
                assert as_(user, f"users/{path}")[0] == (403 if name == "nginx" else 401), (user, path)
        for path in (
            *("ada/../bob/", "ada/%2e%2e/bob/", "ada%2f..%2fbob/", "ada/..%2Fbob/index.html", "ada/%252e%252e/bob/"),
            *("/bob/", "./bob/", "%62ob/", "bob/?/mosaic/users/ada/", "bob/index.html/mosaic/users/ada/"),
            *("@updated.js/../bob/", "ada/.part", "ada/../../admin/", "ada/..%2f..%2fadmin/", "../admin/"),
        ):
            assert as_("ada", f"users/{path}")[0] in (400, 401, 403, 404), path
        assert as_("ada", "admin/")[0] == 401
        assert get(port, "/mosaic/public/../users/ada/")[0] == 401
        status, body = as_("newcomer", "users/newcomer/")
        assert (status, b"a job in the last month" in body) == (404, True)


def test_the_service_can_write_where_the_manual_puts_the_control_sockets_of_ssh():
    (folder,) = re.findall(r"^RuntimeDirectory=(\w+)$", (ROOT / "cron/mosaic.service").read_text(), re.MULTILINE)
    assert f"ControlPath /run/{folder}/" in (ROOT / "docs/slurm.md").read_text()


def test_cron_accepts_the_crontab_and_its_alternatives():
    lines = (ROOT / "cron/crontab").read_text()
    everything = re.sub(r"^# (?=[*0-9])", "", lines, flags=re.MULTILINE)
    assert subprocess.run([need_program("crontab"), "-n", "-"], input=everything, text=True).returncode == 0


def test_systemd_accepts_the_units_and_rates_the_service_as_hardened(tmp_path):
    analyze = need_program("systemd-analyze")
    units = [tmp_path / "mosaic.service", tmp_path / "mosaic.timer"]
    for unit in units:
        unit.write_text((ROOT / "cron" / unit.name).read_text().replace("/opt/mosaic/bin/mosaic", " ".join(COMMAND)))
    verified = subprocess.run([analyze, "verify", *units], capture_output=True, text=True)
    assert (verified.returncode, "mosaic." in verified.stderr) == (0, False), verified.stderr
    rated = subprocess.run([analyze, "security", "--offline=true", "--threshold=25", units[0]], capture_output=True)
    assert rated.returncode == 0, rated.stdout.decode()


@pytest.fixture
def preview(site):
    site.configure(site.toy("a", "n1 4 busy"), user_pages={"enabled": True}).run("build")
    process = site.start("serve", "--port", 0)
    try:
        yield int(re.search(r":(\d+)/", process.stdout.readline())[1])
    finally:
        process.terminate()
        finish(process)


def test_serve_shows_the_sites_folders_and_nothing_else_on_loopback_only(site, preview):
    assert get(preview, "/") == (302, "/admin/")
    for folder in ("public", "admin", "users/ada"):
        assert get(preview, f"/{folder}/") == (200, (site.out / folder / "index.html").read_bytes())
    for path in ("/.lock", "/../mosaic.toml", "/public/%2e%2e/%2e%2e/mosaic.toml", "/public/data/", "/public/%00"):
        assert get(preview, path)[0] == 404
    assert get(preview, "/admin/", Host="elsewhere.example.org")[0] == 403
    sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
    assert [row[1] for row in sockets if row[1].endswith(f":{preview:04X}") and row[3] == "0A"] == [
        f"0100007F:{preview:04X}"
    ]
    assert "choose another --port" in site.run("serve", "--port", preview, status=1).stderr


def test_serve_keeps_admin_from_other_users_of_the_host(preview):
    need_root("acting as another user")

    def status(path):
        script = f"exec 3<>/dev/tcp/127.0.0.1/{preview}; printf 'GET {path} HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
        return subprocess.run(["bash", "-c", script], user="nobody", capture_output=True, cwd="/").stdout.split()[1]

    assert [status(path) for path in ("/public/", "/admin/", "/public/../admin/")] == [b"200", b"403", b"403"]
    assert status("/users/ada/") == b"403"


def test_serve_says_when_there_is_no_site(site):
    assert "run `mosaic build` first" in site.configure(site.toy("a")).run("serve", status=1).stderr
